// The forgetting curve: solid up to today, and dashed for what follows if nothing reinforces it.

import { svg } from "../lib/dom.js";
import { percent, t } from "../lib/words.js";

const [WIDTH, TOP, BOTTOM, LEFT, RIGHT] = [480, 12, 128, 6, 474];
const [STRONG, FADED] = [0.3, 0.05];

export const daysUntilFaded = ({ strength, decay }) =>
  Math.ceil(Math.log(strength / FADED) / decay);

export function curve(standing) {
  const { strength, decay, idle_days: today } = standing;
  const ahead = decay && strength > FADED ? daysUntilFaded(standing) : 0;
  const span = Math.max(20, Math.ceil((today + ahead) * 1.15));
  const x = (days) => LEFT + (days / span) * (RIGHT - LEFT);
  const at = (days) => Math.min(1, strength * Math.exp(decay * (today - days)) || 0);
  const y = (value) => BOTTOM - (value / Math.max(at(0), 0.4)) * (BOTTOM - TOP);
  const line = (from, to) =>
    Array.from({ length: 41 }, (_, step) => from + ((to - from) * step) / 40)
      .map((days) => `${x(days)},${y(at(days))}`)
      .join(" ");
  const level = (value, label) => [
    svg("line.level", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: RIGHT, y: y(value) - 5, "text-anchor": "end" }, label),
  ];
  return svg(
    `svg.curve.${standing.state}`,
    {
      viewBox: `0 0 ${WIDTH} 150`,
      role: "img",
      "aria-label": `${t("curve")}: ${percent(strength)}`,
    },
    svg("polygon", { points: `${LEFT},${BOTTOM} ${line(0, span)} ${RIGHT},${BOTTOM}` }),
    level(STRONG, t("state_strong")),
    level(FADED, t("state_fading")),
    svg("polyline", { points: line(0, today) }),
    svg("polyline.ahead", { points: line(today, span) }),
    svg("circle", { cx: x(today), cy: y(strength), r: 5 }),
    svg("text", { x: LEFT, y: 146 }, "0"),
    svg("text", { x: RIGHT, y: 146, "text-anchor": "end" }, t("active_days", { count: span })),
  );
}
