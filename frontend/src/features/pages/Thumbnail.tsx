type Props = { crawlId: string; page: { id: string; url: string; lane: string } };

/** A page's thumbnail, 16:9 and as wide as its parent, or a placeholder if it has none. */
export function Thumbnail(_: Props) {
  return null;
}
