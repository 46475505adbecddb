"""Archives whole the HLS and DASH streams that the pages of either lane play."""
