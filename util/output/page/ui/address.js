// SPDX-License-Identifier: GPL-2.0-only
// All state is in the URL's fragment, so a view can be reloaded, shared and gone back to.

const VIEW_NAMES = ["flame", "inverted", "order", "callers", "table"];
/** Browsers refuse a page that rewrites its address many times a second. */
const GESTURE_PAUSE_MS = 150;

/** @typedef {ReturnType<Address["read"]>} State */

/** "merge.12", "hide.library.40" or "recursion". @param {Step} step */
const stepText = ({ action, fn, isLibrary }) => [action, isLibrary && "library", fn >= 0 && String(fn)].filter(Boolean).join(".");

class Address {
  /**
   * @param {Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.profile = profile;
    this.onChange = onChange;
    this.given = new URLSearchParams(location.hash.slice(1));
    this.state = this.read();
    this.unwritten = 0;
    addEventListener("hashchange", () => {
      clearTimeout(this.unwritten);
      this.unwritten = 0;
      this.given = new URLSearchParams(location.hash.slice(1));
      this.state = this.read();
      onChange();
    });
  }

  /**
   * @param {string} key
   * @param {string} separator
   */
  numbers(key, separator) { return (this.given.get(key) ?? "").split(separator).filter(Boolean).map(Number); }

  /** @param {string | null | undefined} text */
  toFunction(text) { return /^\d+$/.test(text ?? "") && Number(text) < this.profile.functionCount ? Number(text) : -1; }

  /** @returns {Step[]} */
  readSteps() {
    return (this.given.get("steps") ?? "").split("_").flatMap((text) => {
      const words = text.split("."), step = { action: words[0], fn: this.toFunction(words.at(-1)), isLibrary: words[1] === "library" };
      return canTake(this.profile, step) ? [step] : [];
    });
  }

  /** What the fragment says, with anything that makes no sense put right. */
  read() {
    const { given, profile: { data, hasLanguage } } = this;
    const [from, to] = this.numbers("time", "-"), [start, end] = this.numbers("span", "-");
    const isTimed = Number.isInteger(from) && Number.isInteger(to) && to > from && to <= data.slices;
    const off = (given.get("off") ?? "").split(".");
    const event = data.events.find(({ name }) => name === given.get("event"))?.name ?? data.event;
    const view = VIEW_NAMES.find((name) => name === given.get("view") && (name !== "order" || data.tracks.length));
    return {
      view: view ?? (data.inverted ? "inverted" : "flame"),
      event,
      thread: this.profile.threads(event).has(Number(given.get("thread") || NaN)) ? String(Number(given.get("thread"))) : "",
      from: isTimed ? from : 0,
      to: isTimed ? to : data.slices,
      states: [...STATE_NAMES.keys()].filter((state) => !off.includes(STATE_NAMES[state])),
      hideIdle: given.get("idle") === "hide",
      byAmount: given.get("diff") === "amount",
      lanes: given.get("lanes"),
      onlyLanguage: hasLanguage && given.get("frames") !== "all",
      steps: this.readSteps(),
      foldsTrunks: given.get("trunks") !== "show",
      search: given.get("search") ?? "",
      isRegex: given.has("match") ? given.get("match") === "regex" : null,
      fn: this.toFunction(given.get("function")),
      zoom: this.numbers("zoom", "."),
      frame: this.numbers("frame", "."),
      around: this.toFunction(given.get("around")),
      inCallers: given.get("side") === "callers",
      span: end > start && Number.isFinite(end) ? { from: start, to: end } : null,
      call: this.numbers("call", "."),
      sort: given.get("sort") ?? "Self",
      dark: given.has("theme") ? given.get("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches,
    };
  }

  /** @param {"pushState" | "replaceState"} how */
  write(how) {
    clearTimeout(this.unwritten);
    this.unwritten = 0;
    history[how](null, "", `#${this.given}`);
  }

  /**
   * @param {Record<string, string>} changes an empty value takes its key out
   * @param {"step" | "tweak" | "gesture"} [kind] Back undoes a step. A gesture is one of many tweaks in quick succession.
   */
  update(changes, kind = "step") {
    if (kind === "step" && this.unwritten) this.write("replaceState");
    const before = String(this.given);
    for (const [key, value] of Object.entries(changes)) {
      if (value) this.given.set(key, value);
      else this.given.delete(key);
    }
    if (String(this.given) === before) return;
    if (kind === "gesture") {
      clearTimeout(this.unwritten);
      this.unwritten = setTimeout(() => this.write("replaceState"), GESTURE_PAUSE_MS);
    } else {
      this.write(kind === "step" ? "pushState" : "replaceState");
    }
    this.state = this.read();
    this.onChange();
  }
}
