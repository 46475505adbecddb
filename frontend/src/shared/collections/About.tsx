/** Describes a collection, for members and for visitors. */

import { Card, Grid, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { bytes, count } from "@/lib/format";
import { Facts } from "@/ui/Facts";
import { Section } from "@/ui/Page";
import { Cover } from "./Cover";
import type { Collection } from "./collection";
import { capturePeriod } from "./collection";
import { Description } from "./Description";

export function About({ collection, children }: { collection: Collection; children?: ReactNode }) {
  const { description, thumbnail, topPageHosts, tags } = collection;
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 8 }}>
        <Stack>
          <Section title="About this collection">
            {description ? (
              <Description text={description} />
            ) : (
              <Text size="sm" c="dimmed">
                It has no description.
              </Text>
            )}
          </Section>
          {children}
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 4 }}>
        <Card>
          {thumbnail && (
            <Card.Section mb="md">
              <Cover collection={collection} />
            </Card.Section>
          )}
          <Facts
            facts={{
              Captured: capturePeriod(collection),
              Pages: count(collection.pageCount),
              Size: bytes(collection.totalSize),
              "Main sites": topPageHosts.map((it) => it.host).join(", "),
              Tags: tags.join(", "),
            }}
          />
        </Card>
      </Grid.Col>
    </Grid>
  );
}
