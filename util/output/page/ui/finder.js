// SPDX-License-Identifier: GPL-2.0-only
// The search field, with its switch, its count and its steps from match to match.

class Finder {
  constructor() {
    this.field = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {Memo<Search>} */
    this.searches = new Memo();
    /** @type {Memo<number>} */
    this.weights = new Memo();
    /** @type {MatchList | null} */
    this.list = null;
    this.isRegex = false;
    this.field.oninput = () => this.set(this.field.value, this.isRegex);
    this.field.onkeydown = (event) => this.onKey(event);
    byId("regex").onclick = () => this.set(this.field.value, !this.isRegex);
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    byId("search-all").onclick = () => showFrames(false);
  }

  /**
   * @param {string} search
   * @param {boolean} isRegex
   */
  set(search, isRegex) { address.update({ search, match: isRegex ? "regex" : search && "text" }, "gesture"); }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape" || event.key === "ArrowDown") currentView().focus();
    else return;
    event.preventDefault();
  }

  /** @param {number} direction */
  step(direction) { if (this.list?.count) this.list.step(direction); }

  /** @param {State} state */
  search({ search, isRegex }) { return search ? this.searches.get([search, isRegex], () => new Search(profile, search, isRegex)) : null; }

  /**
   * @param {Showing} showing
   * @param {View} view which shows it already
   */
  show({ state, sums, matches }, view) {
    const search = this.search(state), list = this.list = matches && view.listMatches(matches);
    const weight = matches ? this.weights.get([sums, matches], () => sums.weightUnder(matches)) : 0;
    this.isRegex = search?.isRegex ?? Boolean(state.isRegex);
    if (this.field.value !== state.search) this.field.value = state.search;
    this.field.ariaInvalid = String(Boolean(search?.isMalformed));
    byId("regex").ariaPressed = String(this.isRegex);
    byId("found").hidden = !list;
    if (!list) return;
    byId("matched").textContent = search?.isMalformed ? "Not a regular expression"
      : `${sums.isWall ? `${formatTime(weight)}, ` : ""}${formatPercent(sums.now.percent(weight))} matched`;
    byId("position").textContent = `${list.current < 0 ? "" : `${formatCount(list.current + 1)} of `}${counted(list.count, list.noun)}`;
    byId("stepping").hidden = !list.count;
    byId("search-all").hidden = !state.onlyLanguage || weight > 0 || !matches?.some((is, fn) => is && profile.kind(fn) !== KIND.language);
  }
}
