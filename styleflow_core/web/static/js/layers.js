// What the stage draws over the edited picture.

const FEATHER = 0.12;

/** A preview is not blended into its photo as the full picture is. Fading its edges hides the seam. */
export function feathered(bitmap) {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  context.globalCompositeOperation = "destination-in";
  for (const end of [[width, 0], [0, height]]) {
    const fade = context.createLinearGradient(0, 0, ...end);
    for (const [at, alpha] of [[0, 0], [FEATHER, 1], [1 - FEATHER, 1], [1, 0]]) fade.addColorStop(at, `rgb(0 0 0 / ${alpha})`);
    context.fillStyle = fade;
    context.fillRect(0, 0, width, height);
  }
  return context.canvas.transferToImageBitmap();
}

/** The unedited picture where the strokes protect it, under a `tint`. It fits `target`'s canvas and transform. */
export function protectedPart(target, before, [width, height], strokes, tint) {
  const context = new OffscreenCanvas(target.canvas.width, target.canvas.height).getContext("2d");
  context.setTransform(target.getTransform());
  Object.assign(context, { lineCap: "round", lineJoin: "round", imageSmoothingQuality: "high" });
  for (const { protects, radius, points } of strokes) {
    const places = points.map(([x, y]) => [x * width, y * height]);
    context.globalCompositeOperation = protects ? "source-over" : "destination-out";
    context.lineWidth = 2 * radius * Math.max(width, height);
    context.beginPath();
    context.arc(...places[0], context.lineWidth / 2, 0, 2 * Math.PI); // a line of one point draws nothing
    context.fill();
    context.beginPath();
    for (const place of places) context.lineTo(...place);
    context.stroke();
  }
  context.globalCompositeOperation = "source-atop";
  context.drawImage(before, 0, 0, width, height);
  context.fillStyle = tint;
  context.fillRect(0, 0, width, height);
  return context.canvas;
}
