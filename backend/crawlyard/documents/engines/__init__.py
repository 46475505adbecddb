"""What the runners share: PDFium, tesseract, FFmpeg and speech models."""
