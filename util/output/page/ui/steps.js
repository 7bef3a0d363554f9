// SPDX-License-Identifier: GPL-2.0-only
// The controls that reshape stacks, and the list of the steps that have been taken.

/** In pixels. */
const STEP_NAME_ROOM = 170;

/** @type {Record<string, {verb: string, done: string, key: string, effect: string}>} */
const ACTIONS = {
  focus: { verb: "Focus", done: "Focused on", key: "s", effect: "Show only the stacks that have it, and start them there" },
  merge: { verb: "Merge", done: "Merged", key: "m", effect: "Give its time and its callees to its callers" },
  hide: { verb: "Hide", done: "Hid", key: "h", effect: "Leave out the stacks that have it" },
};

/**
 * @param {Step[]} steps
 * @param {Record<string, string>} [more]
 */
function setSteps(steps, more = {}) { address.update({ steps: steps.map(stepText).join("_"), ...more }); }

/** @param {Step} step */
function takeStep(step) {
  if (!canTake(profile, step)) return;
  const isGone = step.action !== "focus", losesMiddle = isGone && step.fn === address.state.around;
  setSteps([...address.state.steps, step], { ...(isGone ? NO_SELECTION : { zoom: "", frame: "" }), ...(losesMiddle && { around: "" }) });
}

function undoStep() { setSteps(address.state.steps.slice(0, -1)); }

function toggleRecursion() {
  const { steps } = address.state, others = steps.filter(({ action }) => action !== "recursion");
  setSteps(others.length < steps.length ? others : [...steps, { action: "recursion", fn: -1, isLibrary: false }]);
}

/** @param {boolean} onlyLanguage */
function showFrames(onlyLanguage) { if (profile.hasLanguage) address.update({ frames: onlyLanguage ? "" : "all" }); }

function toggleTrunks() { address.update({ trunks: address.state.foldsTrunks ? "show" : "" }); }

/**
 * @param {number} fn
 * @param {boolean} isLibrary
 */
function stepButtons(fn, isLibrary) {
  return Object.entries(ACTIONS).filter(([action]) => canTake(profile, { action, fn, isLibrary })).map(([action, { verb, key, effect }]) => {
    const made = button(verb, `${effect} (${isLibrary ? key.toUpperCase() : key})`, () => takeStep({ action, fn, isLibrary }));
    made.dataset.step = isLibrary ? `${action}-library` : action;
    return made;
  });
}

/** @param {Step} step */
function describeStep({ action, fn, isLibrary }) {
  if (action === "recursion") return ["Collapsed recursion"];
  const what = isLibrary ? shortLibrary(profile.library(fn)) : shortened(profile.parts(fn).label, STEP_NAME_ROOM);
  return [`${ACTIONS[action].done} ${isLibrary ? "library " : ""}`, element("b", "", what)];
}

/** @param {State} state */
function showSteps({ steps, onlyLanguage, foldsTrunks, view }) {
  const list = byId("steps");
  byId("frames").hidden = !profile.hasLanguage;
  byId("frames-language").ariaPressed = String(onlyLanguage);
  byId("frames-all").ariaPressed = String(!onlyLanguage);
  byId("recursion").ariaPressed = String(steps.some(({ action }) => action === "recursion"));
  byId("trunks").ariaPressed = String(foldsTrunks);
  byId("trunks").hidden = view !== "flame" && view !== "callers";
  list.hidden = !steps.length;
  refill(list, () => list.replaceChildren(...steps.map((step) => element("li", "",
    button(element("span", "", ...describeStep(step)), "Undo this step", () => setSteps(steps.filter((other) => other !== step)))))));
}

function startSteps() {
  byId("frames-language").onclick = () => showFrames(true);
  byId("frames-all").onclick = () => showFrames(false);
  byId("recursion").onclick = toggleRecursion;
  byId("trunks").onclick = toggleTrunks;
}
