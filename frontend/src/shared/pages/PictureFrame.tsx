/** Shows a page's screenshot or thumbnail in a box of fixed shape. */

import { Center, type CenterProps } from "@mantine/core";
import type { ReactNode } from "react";

/** The 16:9 place of a page's picture, so that nothing moves when the picture arrives. */
export function PictureFrame(props: CenterProps & { children?: ReactNode }) {
  return (
    <Center
      w="100%"
      c="dimmed"
      bg="var(--page-background)"
      bd="1px solid var(--mantine-color-default-border)"
      bdrs="sm"
      style={{ aspectRatio: "16 / 9", overflow: "hidden" }}
      {...props}
    />
  );
}

/** Fills a PictureFrame with an image. One of another shape shows its top. */
export function Picture(props: { src: string; alt: string; onError?: () => void }) {
  const look = { display: "block", width: "100%", aspectRatio: "16 / 9" };
  return (
    <img
      {...props}
      alt={props.alt}
      style={{ ...look, objectFit: "cover", objectPosition: "top" }}
    />
  );
}
