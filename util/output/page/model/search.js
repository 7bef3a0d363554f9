// SPDX-License-Identifier: GPL-2.0-only
// Which functions a search matches. One in lower case matches either case.

class Search {
  /**
   * @param {Profile} profile
   * @param {string} text
   * @param {boolean | null} isRegex null for a link that does not say: it is text if that finds anything
   */
  constructor(profile, text, isRegex) {
    const literal = isRegex ? null : Search.byText(profile, text);
    const regular = isRegex ?? !literal?.includes(1) ? Search.byRegex(profile, text) : null;
    this.isRegex = isRegex ?? Boolean(regular?.includes(1));
    this.isMalformed = this.isRegex && !regular;
    /** By function. */
    this.matches = (this.isRegex ? regular : literal) ?? new Uint8Array(profile.functionCount);
  }

  /**
   * @param {Profile} profile
   * @param {string} text
   */
  static byText(profile, text) {
    const pattern = Search.compile(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), text);
    // A text can be too long to compile.
    return profile.functionsWhere((fn) => profile.name(fn).includes(text) || Boolean(pattern?.ignoreCase && pattern.test(profile.name(fn))));
  }

  /**
   * @param {Profile} profile
   * @param {string} text
   */
  static byRegex(profile, text) {
    const pattern = Search.compile(text, text);
    return pattern && profile.functionsWhere((fn) => pattern.test(profile.name(fn)));
  }

  /**
   * @param {string} source
   * @param {string} typed
   */
  static compile(source, typed) {
    try {
      const pattern = new RegExp(source, typed === typed.toLowerCase() ? "i" : "");
      // Some faults show only at the first use.
      pattern.test("");
      return pattern;
    } catch {
      return null;
    }
  }
}
