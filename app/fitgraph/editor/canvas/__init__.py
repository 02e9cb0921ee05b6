"""The node canvas: draws the document and turns gestures into edits."""
