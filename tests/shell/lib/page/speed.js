// SPDX-License-Identifier: GPL-2.0-only
// How fast the page is, for perf bench.

/**
 * What is timed, in order, each from where the one before has left the page. A word is a key;
 * "=" starts a text to search for, "#" changes to the address, and "hover" moves the pointer.
 */
const ACTIONS = {
  "hover": "hover",
  "move the selection": "ArrowDown ArrowDown ArrowDown ArrowDown ArrowRight ArrowDown",
  "zoom": "Enter ArrowDown Enter Escape",
  "fold trunks": "e e",
  "all frames, or the language's": "a a",
  "search": "=e =ex =ode",
  "step through matches": "=e n n N N N Escape Escape",
  "choose a range": "#time=20-200 #time=",
  "choose a thread": "#thread #thread=",
  "list the threads": "l l",
  "inverted": "i ArrowDown Enter Escape",
  "table": "t ArrowDown #sort=Total #sort=Library #sort= Escape",
  "callers and callees": "t ArrowDown c ArrowUp Enter ArrowDown",
  "merge": "t ArrowDown ArrowDown f m u",
  "hide": "t ArrowDown f h u",
  "focus": "t ArrowDown f s u",
  "merge, hide or focus a library": "M u t ArrowDown f H u t ArrowDown f S u Escape Escape",
  "collapse recursion": "r r",
  "time order": "o",
  "zoom and move in time": "+ + - ArrowDown ArrowDown ArrowDown ArrowRight Enter Escape",
  "step through calls": "=e n n N Escape Escape f",
};

/** In the page: the milliseconds until what one word asks for is laid out and drawn. */
function perform(word) {
  const began = performance.now();
  if (word === "hover") {
    const { x, y } = byId("flame").getBoundingClientRect();
    byId("flame").dispatchEvent(new PointerEvent("pointermove", { clientX: x + 300, clientY: y + 30 }));
  } else if (word.startsWith("=")) {
    finder.set(word.slice(1), false);
  } else if (word.startsWith("#")) {
    const [key, value = byId("thread").options[1].value] = word.slice(1).split("=");
    address.update({ [key]: value });
  } else {
    onKey(new KeyboardEvent("keydown", { key: word }));
  }
  const copy = new OffscreenCanvas(1, 1).getContext("2d");
  for (const canvas of document.querySelectorAll("canvas")) if (canvas.clientWidth && canvas.width) copy.drawImage(canvas, 0, 0);
  copy.getImageData(0, 0, 1, 1);
  return performance.now() - began;
}

// Prints seconds and a name on each line: to the first picture, and then for the slowest word of
// each action. Each is the best of `tries`, and every try has a new page, with nothing remembered.
exports.measure = async (tab, file, tries) => {
  const best = {};
  const note = (name, time) => (best[name] = Math.min(best[name] ?? Infinity, time));
  for (let i = 0; i < Number(tries); i++) {
    await tab.open(file);
    note("open", await tab.evaluate(() => performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd));
    for (const [name, words] of Object.entries(ACTIONS)) {
      let slowest = 0;
      for (const word of words.split(" ")) {
        await tab.settle();
        slowest = Math.max(slowest, await tab.evaluate(perform, word));
      }
      note(name, slowest);
    }
  }
  for (const [name, time] of Object.entries(best)) console.log((time / 1000).toFixed(3), name);
};
