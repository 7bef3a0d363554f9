// SPDX-License-Identifier: GPL-2.0-only
// What a function's name says: which part to show first, and which library the function is in.

/**
 * @typedef {object} NameParts
 * @property {string} label the name without its place in the source
 * @property {string} place that place, or nothing
 * @property {string} library
 */

/** "f /app/a.js:1:2", "f <frozen os>", "f node:fs:1:2" and "f a.rb:3". */
const NAME_AND_PLACE = /^(.*?) (\/.*|<[^<>]*>[:\d]*|[a-z]+:[^\s:]\S*|[^\s(),]+\.\w+(?::\d+)*)$/;
/** The innermost folder that a package manager has made, with the package in it. */
const PACKAGE_IN_PATH = /.*\/(?:(?:site-packages|dist-packages|gems)\/([^/]+)|node_modules\/((?:@[^/]+\/)?[^/]+)|vendor\/([^/]+\/[^/]+))/;
const PACKAGE_IN_NAME = /^(?:[a-z_][\w]*\.)+(?=[A-Z])/;

/**
 * All of a language's code has the same dso, so its library is its package, or else its file.
 * @param {string} name
 * @param {string} dso
 * @param {boolean} ofLanguage
 * @returns {NameParts}
 */
function splitName(name, dso, ofLanguage) {
  if (!ofLanguage) return { label: name, place: "", library: dso };
  const [, label, place] = NAME_AND_PLACE.exec(name) ?? [];
  if (!place) return { label: name, place: "", library: PACKAGE_IN_NAME.exec(name)?.[0].slice(0, -1) ?? dso };
  const file = place.replace(/(?::\d+)+$/, "");
  const library = file.startsWith("node:") ? "node:" : PACKAGE_IN_PATH.exec(file)?.slice(1).find(Boolean) ?? file;
  return { label, place, library };
}

/** @param {string} path */
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} library */
const shortLibrary = (library) => (library.startsWith("/") ? baseName(library) : library);

/**
 * Ever shorter forms of a label. It loses arguments and scopes before its end, which says the most.
 * @param {string} label
 * @returns {Generator<string>}
 */
function* shorterForms(label) {
  let text = label.slice(0, 4000);
  yield label;
  for (let before = ""; before !== text && text.includes("::");) {
    before = text;
    text = text.replace(/(?<=\w)<[^<>]*>/g, "");
  }
  yield text;
  yield (text = text.replace(/(?<=[\w>])\([^()]+\)$/, ""));
  if (PACKAGE_IN_NAME.test(text)) yield (text = text.replace(PACKAGE_IN_NAME, ""));
  for (let scope; (scope = /^(?:[\w ()]+::|(?:[\w$]+|<locals>)\.(?=[a-zA-Z_<][^.]{3}|\w+\.[a-zA-Z_<]))(?!so\b|isra|part|cold|constprop)/.exec(text));)
    yield (text = text.slice(scope[0].length));
}
