// SPDX-License-Identifier: GPL-2.0-only
// The foot of the page: how much is shown, and what the colours mean.

/** @param {Sums} sums */
function summarise({ now, isWall, choice, event }) {
  const each = profile.data.seconds / profile.data.slices, pmus = new Map(profile.data.pmus).get(event);
  const whole = isWall ? `${formatTime(now.sum)} of thread time` : counted(now.samples, "sample");
  const part = isWall ? formatTime(now.shown) : formatCount(now.shownSamples);
  return (now.shownSamples < now.samples ? `${part} (${formatPercent(now.percent(now.shown))}) of ${whole}` : whole) +
    (each ? ` from ${(choice.from * each).toFixed(2)} to ${(choice.to * each).toFixed(2)} s` : "") +
    (pmus ? `; the whole run by PMU: ${pmus}` : "");
}

/**
 * @param {Showing} showing
 * @returns {string[][]} backgrounds, each with its meaning
 */
function legendKeys({ sums, state }) {
  const isByKind = state.view === "order" || (!sums.baseline && !sums.isWall), measure = sums.byAmount ? amountName(sums) : "share";
  const changes = [[changeColour({ before: 1, after: 5 }), `${measure} grew`], [changeColour({ before: 5, after: 1 }), `${measure} shrank`]];
  const kinds = [KIND.language, KIND.inlined, KIND.jit, KIND.native, KIND.kernel, KIND.bpf, KIND.unknown]
    .filter((kind) => profile.kindsPresent.has(kind)).map((kind) => [kindColour(kind), KIND_NAMES[kind]]);
  const cut = profile.kindsPresent.has(KIND.cut) ? sums.weightUnder(profile.functionsWhere((fn) => profile.kind(fn) === KIND.cut)) : 0;
  const cuts = cut ? [[stripedBackground(...cutColours()), `cut stacks (${formatPercent(sums.now.percent(cut))})`]] : [];
  return [...(isByKind ? kinds : sums.baseline ? changes : []), ...cuts];
}

/** @type {Memo<string[][]>} */
const knownLegend = new Memo();

/** @param {Showing} showing */
function showFooter(showing) {
  const { sums, state } = showing, keys = knownLegend.get([sums, state.view === "order", state.dark], () => legendKeys(showing));
  byId("summary").textContent = summarise(sums);
  byId("legend").replaceChildren(...keys.map(([background, meaning]) => element("span", "", swatch(background), meaning)));
}
