/** Shows untrusted text, such as a page's HTML, for reading, copying or saving. */

import { Button, Group, Stack, Textarea } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { type ReactNode, useRef } from "react";
import { CopyButton } from "./CopyField";

type Props = { label: string; text: string; fileName?: string; rows?: number; about?: ReactNode };

/** Text to read, copy or save. It is never rendered, so nothing in it can run or load. */
export function SourceText({ label, text, fileName, rows = 22, about }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <Group flex="1 1 12rem" miw={0} fz="sm" c="dimmed" className="anywhere">
          {about}
        </Group>
        <CopyButton field={field} />
        {fileName && (
          <Button
            variant="default"
            leftSection={<IconDownload size={16} />}
            aria-label={`Download ${fileName}`}
            onClick={() => saveText(text, fileName)}
          >
            Download
          </Button>
        )}
      </Group>
      <Textarea
        ref={field}
        aria-label={label}
        value={text}
        placeholder="There is none."
        readOnly
        rows={rows}
        resize="vertical"
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } }}
      />
    </Stack>
  );
}

export function saveText(text: string, fileName: string) {
  // A blob has the UI's origin, so it gets a type that no browser would show.
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
