// How an attribute's values are rounded and written.

export const isNumeric = ({ kind }) => ["continuous", "binary", "angle"].includes(kind);

export function scaleOf({ kind, low = 0, high = 360, tolerance }) {
  const digits = Math.max(0, -Math.floor(Math.log10((high - low) / 60)));
  const round = (value) => Number(value.toFixed(digits));
  return {
    low,
    high,
    step: round(10 ** -digits),
    // A key must ask for more than the tolerance, within which an edit counts as done already.
    keyStep: Math.max((high - low) / 24, 2 * tolerance),
    fit: (value) => (kind === "angle" ? ((round(value) % 360) + 360) % 360 : Math.min(Math.max(round(value), low), high)),
  };
}

/** A measured value, as one that may be asked for. */
export function askable(attribute, value) {
  if (isNumeric(attribute)) return scaleOf(attribute).fit(value);
  return attribute.kind === "vector" ? value.map((entry) => Number(entry.toPrecision(4))).join(",") : value;
}
