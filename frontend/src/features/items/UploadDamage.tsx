/** Lists what was damaged in the files of an upload. */

import { Alert, Stack, Text } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { count, plural } from "@/lib/format";

export function UploadDamage({ item }: { item: Schemas["CrawlFull"] }) {
  if (!item.damageCount) return null;
  const title = `The uploaded files have ${plural(item.damageCount, "fault")}`;
  return (
    <Alert color="yellow" role="region" title={title} className="anywhere">
      <Stack gap="xs">
        <Stack gap={4} mah={220} style={{ overflowY: "auto" }} tabIndex={0}>
          {item.damage.map((it, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a file can have the same fault twice
            <Text key={index} size="sm">
              <b>{it.file}:</b> {it.message}
            </Text>
          ))}
        </Stack>
        <Text size="sm">
          {item.damageCount > item.damage.length &&
            `These are the first ${count(item.damage.length)}. `}
          All that could be read was kept. If you have a sound copy, upload that instead.
        </Text>
      </Stack>
    </Alert>
  );
}
