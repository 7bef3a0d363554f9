// SPDX-License-Identifier: GPL-2.0-only
// The page's model on random trees and steps, against the same done to each stack by itself. It needs no browser:
// node model.js [ROUNDS]
const assert = require("assert");
const fs = require("fs");
const path = require("path");
const { STEPS } = require("./plain.js");
const { tally } = require("./read.js");

const script = ["profile", "names", "rebuild", "shapes", "sums", "boxes"]
  .map((name) => fs.readFileSync(path.join(__dirname, "../../../../util/output/page/model", `${name}.js`), "utf8")).join("");
const { KIND, Profile, Shapes, Sums, CalleeBox, CallerBox } = new Function(`${script}
  return { KIND, Profile, Shapes, Sums, CalleeBox, CallerBox };`)();

/** In the order of their names. There are few, so that stacks often have one twice. */
const FUNCTIONS = [
  ["[cut]", "", KIND.cut], ["app", "", KIND.command], ["app2", "", KIND.command],
  ["f /a.js", "[JIT]", KIND.jit, "/a.js"], ["f /a.js", "[JIT]", KIND.inlined, "/a.js"], ["g /a.js", "[JIT]", KIND.jit, "/a.js"],
  ["h /b.js", "[JIT]", KIND.jit, "/b.js"], ["i /b.js", "[JIT]", KIND.inlined, "/b.js"],
  ["read", "libc", KIND.native], ["read", "kernel", KIND.kernel], ["read", "libc", KIND.inlined], ["stub", "[JIT]", KIND.jit], ["write", "libc", KIND.native],
].map(([name, dso, kind, file]) => ({ name, dso, kind, ofLanguage: Boolean(file), library: file ?? dso }));
const CUT = 0, FIRST_CODE = 3;
const isSame = (a, b) => FUNCTIONS[a].name === FUNCTIONS[b].name && FUNCTIONS[a].dso === FUNCTIONS[b].dso;

/** Returns a function that gives whole numbers below its argument. */
function generator(seed) {
  let state = Math.imul(seed, 2654435761) >>> 1 || 1;
  return (limit) => (state = (state * 48271) % 2147483647) % limit;
}

const anyCode = (random) => FIRST_CODE + random(FUNCTIONS.length - FIRST_CODE);

/** Nodes in preorder, each with its stack and its weight. */
function randomNodes(random) {
  const nodes = [], deepest = 2 + random(9);
  const grow = (parent, stack) => {
    const id = nodes.push({ parent, stack, weight: stack.at(-1) >= FIRST_CODE ? random(4) : 0 }) - 1;
    const children = new Set(Array.from({ length: stack.length > deepest ? 0 : random(3) + (stack.length < 3) }, () => anyCode(random)));
    if (parent < 0 && random(2)) children.add(CUT);
    for (const fn of children) grow(id, [...stack, fn]);
  };
  for (const command of [1, 2]) grow(-1, [command]);
  return nodes;
}

const encode = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...encode(number >> 7)]);

/** Every node has a cell, of one sample. */
function profileOf(nodes) {
  const numbers = [...nodes.flatMap(({ parent, stack }, id) => [parent < 0 ? 0 : id - parent, stack.at(-1)]),
    ...nodes.flatMap(({ weight }, id) => [0, Math.min(id, 1), 3, weight])];
  return new Profile({
    events: [{ name: "e" }], series: [{ tid: 1, comm: "app", event: "e", baseline: false }], slices: 1, nodeCount: nodes.length, cellCount: nodes.length,
    strings: FUNCTIONS.flatMap(({ name, dso }) => [name, dso]), kinds: FUNCTIONS.map(({ kind }) => kind).join(""),
    ofLanguage: FUNCTIONS.map(({ ofLanguage }) => Number(ofLanguage)).join(""), numbers: Buffer.from(numbers.flatMap(encode)).toString("base64"),
  });
}

function keepLanguage(stack) {
  const isLanguage = (at) => (FUNCTIONS[stack[at]].kind === KIND.inlined ? isLanguage(at - 1) : FUNCTIONS[stack[at]].ofLanguage);
  return stack.some((_, at) => isLanguage(at)) ? stack.filter((fn, at) => fn < FIRST_CODE || isLanguage(at)) : stack;
}

function takeStep(stack, { action, fn, isLibrary }) {
  return STEPS[action](stack, (other) => (isLibrary ? FUNCTIONS[other].library === FUNCTIONS[fn].library : isSame(other, fn)), isSame);
}

/** The weight of each path from the root of a graph, by its text. */
const pathsOf = (samples) => tally(samples.flatMap(([stack, weight]) => stack.map((_, at) => [String(stack.slice(0, at + 1)), weight])));
const boxesUnder = (box) => box.children().flatMap((child) => [[String(child.path()), child.total], ...boxesUnder(child)]);

function checkGraphs(sums, samples, fn) {
  const around = samples.filter(([stack]) => stack.includes(fn));
  for (const [root, some, part] of [
    [CalleeBox.root(sums, -1), samples, (stack) => stack],
    [CallerBox.root(sums, -1), samples, (stack) => [...stack].reverse()],
    [CalleeBox.root(sums, fn), around, (stack) => stack.slice(stack.indexOf(fn) + 1)],
    [CallerBox.root(sums, fn), around, (stack) => stack.slice(0, stack.indexOf(fn)).reverse()],
  ]) assert.deepEqual(new Map(boxesUnder(root)), pathsOf(some.map(([stack, weight]) => [part(stack), weight])));
}

function checkShape(profile, shape, nodes, stacks, fn) {
  const { tree } = shape, stackOf = (node) => tree.stack(node).map((one) => tree.fn[one]);
  assert.deepEqual([...shape.cellNode].map(stackOf), stacks);
  assert.deepEqual(shape.renumber(profile.cellNode), shape.cellNode);
  assert.equal(new Set([...tree.fn.keys()].map((node) => String(stackOf(node)))).size, tree.size, "two nodes have one stack");

  const sums = new Sums(profile, shape, { event: "e", thread: "", from: 0, to: 1, states: [] });
  const samples = stacks.map((stack, id) => [stack, nodes[id].weight]).filter(([stack, weight]) => stack.length && weight);
  const weighEach = (counts) => FUNCTIONS.map((_, one) => samples.reduce((sum, [stack, weight]) => sum + (counts(stack, one) ? weight : 0), 0));
  assert.deepEqual([...sums.now.functionSelf], weighEach((stack, one) => stack.at(-1) === one));
  assert.deepEqual([...sums.now.functionTotal], weighEach((stack, one) => stack.includes(one)));
  const calls = (stack, caller, callee) => stack.some((one, at) => one === caller && stack[at + 1] === callee);
  const { callers, callees } = sums.neighbours(fn), byFunction = (pairs) => FUNCTIONS.map((_, one) => new Map(pairs).get(one) ?? 0);
  assert.deepEqual(byFunction(callers), weighEach((stack, one) => calls(stack, one, fn)));
  assert.deepEqual(byFunction(callees), weighEach((stack, one) => calls(stack, fn, one)));
  checkGraphs(sums, samples, fn);
}

/** Steps are taken, and undone from anywhere in the list, so that remembered shapes are used too. */
function checkRound(random) {
  const nodes = randomNodes(random), profile = profileOf(nodes), shapes = new Shapes(profile), steps = [];
  for (let turn = 0, onlyLanguage = false; turn < 8; turn++) {
    const action = ["hide", "focus", "merge", "merge", "recursion"][random(5)];
    if (!random(4)) onlyLanguage = !onlyLanguage;
    else if (steps.length && !random(3)) steps.splice(random(steps.length), 1);
    else steps.push(action === "recursion" ? { action, fn: -1, isLibrary: false } : { action, fn: anyCode(random), isLibrary: !random(3) });
    const stacks = nodes.map(({ stack }) => steps.reduce(takeStep, onlyLanguage ? keepLanguage(stack) : stack));
    checkShape(profile, shapes.get(onlyLanguage, steps), nodes, stacks, anyCode(random));
  }
}

for (let seed = 1; seed <= Number(process.argv[2] ?? 50); seed++) {
  try {
    checkRound(generator(seed));
  } catch (error) {
    console.error(`With the seed ${seed}:`);
    throw error;
  }
}
