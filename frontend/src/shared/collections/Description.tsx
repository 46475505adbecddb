/** Renders a collection's description safely. */

import { Anchor, Typography } from "@mantine/core";
import type { ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";

const externalLink = (href: string | undefined, text: ReactNode) =>
  href ? (
    <Anchor href={href} inherit td="underline" target="_blank" rel="noopener noreferrer nofollow">
      {text}
    </Anchor>
  ) : (
    text
  );

const COMPONENTS: Components = {
  // They rank below the page's own headings.
  h1: "h3",
  h2: "h3",
  a: ({ href, children }) => externalLink(href, children),
  // The page may load nothing from another site.
  img: ({ src, alt }) => externalLink(src, alt || src),
  pre: ({ children }) => <pre style={{ whiteSpace: "pre-wrap" }}>{children}</pre>,
};

/** Renders markdown. HTML in it is shown as text. */
export function Description({ text }: { text: string }) {
  return (
    <Typography className="anywhere" maw="72ch">
      <Markdown components={COMPONENTS}>{text}</Markdown>
    </Typography>
  );
}
