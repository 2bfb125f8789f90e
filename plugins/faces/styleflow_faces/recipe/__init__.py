"""What rebuilds the segmenter. Editing never imports it."""
