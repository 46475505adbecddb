/** Warns that some stored files are damaged. */

import { Alert, Stack, Text } from "@mantine/core";
import type { Schemas } from "@/api/client";
import { dateTime, plural } from "@/lib/format";

const MAX_SHOWN = 10;

export function DamageAlert({ files = [] }: { files?: Schemas["DamagedFile"][] }) {
  if (!files.length) return null;
  return (
    <Alert color="red" title={plural(files.length, "damaged file")} className="anywhere">
      <Stack gap="xs">
        {files.slice(0, MAX_SHOWN).map((it) => (
          <Text key={it.name} size="sm">
            {it.message} Found {dateTime(it.found)}.
          </Text>
        ))}
        <Text size="sm">
          A damaged file cannot be downloaded or replayed. Ask the operator to restore it from a
          backup. After that, a download works again and clears this notice.
        </Text>
      </Stack>
    </Alert>
  );
}
