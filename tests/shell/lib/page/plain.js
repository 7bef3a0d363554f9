// SPDX-License-Identifier: GPL-2.0-only
// The page's steps as the manual has them, done to one stack. `has` says whether a function is the step's.

const STEPS = {
  hide: (stack, has) => (stack.some(has) ? [] : stack),
  focus: (stack, has) => (stack.some(has) ? stack.slice(stack.findIndex(has)) : []),
  merge: (stack, has) => (stack.every(has) ? stack.slice(-1) : stack.filter((fn) => !has(fn))),
  recursion: (stack, _has, isSame = Object.is) => stack.reduce((kept, fn) => {
    const earlier = kept.findIndex((one) => isSame(one, fn));
    return earlier < 0 ? [...kept, fn] : kept.slice(0, earlier + 1);
  }, []),
};

module.exports = { STEPS };
