// SPDX-License-Identifier: GPL-2.0-only
// Frames that are no code, but say something about their stack.

const CUT_MEANING = "These stacks lack their outer frames, so what follows had callers that are not known.";
const WAIT_MEANING = "This is no code. It gives the state of the thread, and what it waited in if that is known.";
/** As in jit-name.h. */
const MARK_MEANINGS = new Map([
  ["[gap]", "This stands for C frames that could not be unwound or placed."],
  ["[unmatched]", "This stands for a sample's innermost C and kernel frames. The language's stack was read too late to be sure that it had called them."],
  ["[unread]", "This stands for frames of the language that could not be read."],
  ["[frozen]", "This stands for those frames of a virtual thread that are in the heap."],
]);

/**
 * @param {Profile} profile
 * @param {number} fn
 * @returns {string | undefined} nothing for what is no mark
 */
function meaningOfMark(profile, fn) {
  if (profile.kind(fn) === KIND.cut) return CUT_MEANING;
  if (profile.dso(fn) === "[kernel.wait]") return WAIT_MEANING;
  return profile.isCode(fn) ? MARK_MEANINGS.get(profile.name(fn)) : undefined;
}
