// How an attribute's values are rounded and written.

export const isNumeric = ({ kind }) => ["continuous", "binary", "angle"].includes(kind);

export function scaleOf({ kind, low = 0, high = 360, tolerance }) {
  const digits = Math.max(0, -Math.floor(Math.log10((high - low) / 60)));
  const round = (value) => Number(value.toFixed(digits));
  const isAngle = kind === "angle";
  const clip = (value) => (isAngle ? value : Math.min(Math.max(value, low), high));
  const fit = (value) => (isAngle ? ((round(value) % 360) + 360) % 360 : clip(round(value)));
  const knotStep = Math.min(8 * tolerance, (high - low) / (isAngle ? 24 : 4));

  /** The knots on either side of `value`, counted from the picture's own, which is null. The server morphs between. */
  function between(own, value) {
    const offset = isAngle ? ((value - own + 540) % 360) - 180 : value - own;
    const passed = Math.floor(Math.abs(offset) / knotStep);
    const [near, far] = [passed, passed + 1].map((count) => (count ? clip(own + Math.sign(offset) * count * knotStep) : own));
    const share = near === far ? 0 : (own + offset - near) / (far - near);
    return { first: passed ? fit(near) : null, second: fit(far), share: Math.min(Math.max(share, 0), 1) };
  }

  return {
    low,
    high,
    step: round(10 ** -digits),
    // A key must ask for more than the tolerance, within which an edit counts as done already.
    keyStep: Math.max((high - low) / 24, 2 * tolerance),
    fit,
    between,
  };
}

/** A measured value, as one that may be asked for. */
export function askable(attribute, value) {
  if (isNumeric(attribute)) return scaleOf(attribute).fit(value);
  return attribute.kind === "vector" ? value.map((entry) => Number(entry.toPrecision(4))).join(",") : value;
}
