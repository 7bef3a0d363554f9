// SPDX-License-Identifier: GPL-2.0-only
// The strip above the graphs: how much was sampled in each slice of the recording's time.

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Sums} sums
 * @param {number} from the slice where the chosen range begins, which may be part of the way through one
 * @param {number} to
 */
function drawTimeline(canvas, sums, from, to) {
  const activity = sums.now.activity();
  const context = prepare(canvas), [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const most = Math.max(...activity) || 1, step = width / activity.length;
  context.fillStyle = themeColour("--accent");
  activity.forEach((weight, slice) => {
    const size = ((height - AXIS_HEIGHT) * weight) / most, isChosen = slice + 1 > from && slice < to;
    if (sums.isWall) {
      const [x, next] = [slice, slice + 1].map((edge) => Math.round(edge * step));
      context.globalAlpha = isChosen ? 1 : 0.3;
      fillStacked(context, sums.times((weights) => weights.activity()[slice]), x, height, next - x, size);
    } else {
      context.globalAlpha = isChosen ? 0.7 : 0.18;
      context.fillRect(slice * step, height - size, step - (step > 3 ? 1 : 0), size);
    }
  });
  context.fillStyle = themeColour("--accent");
  context.globalAlpha = 0.16;
  if (to - from < activity.length - 0.5) context.fillRect(from * step, 0, Math.max((to - from) * step, 2), height);
  context.globalAlpha = 1;
  drawAxis(context, 0, sums.profile.data.seconds, width);
}
