import { axis, Chart } from "../components/chart.js";
import { average, compact, money } from "../lib/format.js";
import { html } from "../lib/html.js";
import { bundleTip, namesOf, openBundle, titleOf } from "./bundles.js";

export const BARS = 10;
const DIGIT_WIDTH = 7.5;
const LEAST_LABEL_WIDTH = 34;
const STACKED = { type: "bar", stack: "bundle", barWidth: 27 };
const LABEL = { distance: 7, overflow: "truncate", ellipsis: "…", fontWeight: 500 };

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** A bar for each bundle, in a piece for each item. An item that loses money goes left of zero. */
export function Bars({ bundles, perItem, scale, colourOf }) {
  function build(look, width) {
    const parts = bundles.map(({ contributions }) =>
      contributions.map((part) => part / (perItem ? contributions.length : 1)),
    );
    const ends = (clamp) => clamp(0, ...parts.map((row) => sum(row.map((part) => clamp(part, 0)))));
    const [min, max] = [ends(Math.min), ends(Math.max)];
    const totals = bundles.map((bundle) => {
      if (bundle.added_utility != null) return `+${money(bundle.added_utility, scale)}`;
      return perItem ? average(bundle.average_utility, scale) : money(bundle.utility, scale);
    });
    const right = 14 + DIGIT_WIDTH * Math.max(...totals.map((total) => total.length));
    const pixels = (value) => (Math.abs(value) / (max - min)) * (width - right);

    // A short bar has no room for names, so they follow it.
    const roomAfter = (row) => pixels(max - sum(parts[row].filter((part) => part > 0)));
    const isShort = (row) => roomAfter(row) > 0.62 * (width - right);
    const caption = (bundle, row) => ({
      value: 0,
      bundle,
      tip: () => bundleTip(bundle, scale),
      label: { show: isShort(row), formatter: () => titleOf(bundle), width: roomAfter(row) - 12 },
    });

    const piece = (bundle, row, place) => {
      const [value, name] = [parts[row][place], namesOf(bundle)[place]];
      if (value === undefined) return null;
      return {
        value,
        bundle,
        tip: () => bundleTip(bundle, scale, [[name, money(bundle.contributions[place], scale)]]),
        itemStyle: { color: look.colour(colourOf(bundle.items[place])) },
        label: {
          show: !isShort(row) && pixels(value) > LEAST_LABEL_WIDTH,
          formatter: () => name,
          width: pixels(value) - 12,
        },
      };
    };
    return {
      grid: { left: 2, right, top: 0, bottom: 24 },
      xAxis: axis(look, {
        min,
        max,
        splitLine: { show: false },
        axisLine: { show: true, lineStyle: { color: look.line } },
        axisLabel: {
          color: look.muted,
          formatter: compact,
          showMaxLabel: false,
          showMinLabel: min === 0,
          hideOverlap: true,
        },
      }),
      yAxis: axis(look, {
        type: "category",
        inverse: true,
        position: "right",
        data: totals.map((_, row) => row),
        axisLabel: {
          color: look.text,
          fontWeight: 600,
          interval: 0,
          align: "right",
          margin: right - 2,
          formatter: (row) => totals[row],
        },
      }),
      series: [
        ...Array.from({ length: Math.max(...parts.map((row) => row.length)) }, (_, place) => ({
          ...STACKED,
          itemStyle: { borderColor: look.surface, borderWidth: 1, borderRadius: 4 },
          label: { ...LABEL, position: "insideLeft", color: look.ink },
          data: bundles.map((bundle, row) => piece(bundle, row, place)),
        })),
        { ...STACKED, label: { ...LABEL, position: "right", color: look.text }, data: bundles.map(caption) },
      ],
    };
  }
  const label = `Bars of the top bundles, led by ${titleOf(bundles[0])}. The table has their figures.`;
  return html`<${Chart} label=${label} build=${build} data=${bundles} height=${24 + 35.6 * bundles.length} onPick=${({ bundle }) => openBundle(bundle)} />`;
}
