/** Shows the picture that stands for a collection. */

import { AspectRatio, Center, Image } from "@mantine/core";
import { IconBooks } from "@tabler/icons-react";
import type { Collection } from "./collection";

/** A collection's thumbnail, as wide as its parent, or a placeholder. */
export function Cover({ collection: { thumbnail } }: { collection: Collection }) {
  return (
    <AspectRatio ratio={16 / 9}>
      {thumbnail ? (
        <Image src={thumbnail.path} alt="" loading="lazy" />
      ) : (
        <Center bg="var(--mantine-primary-color-light)" c="var(--mantine-color-anchor)">
          <IconBooks size="36%" stroke={1} aria-hidden />
        </Center>
      )}
    </AspectRatio>
  );
}
