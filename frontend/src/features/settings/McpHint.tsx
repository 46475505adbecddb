/** Says how to connect an AI assistant with a new API key. */

import { Group, Stack, Textarea } from "@mantine/core";
import { useRef } from "react";
import { CopyButton } from "@/ui/CopyField";

export function McpHint({ apiKey }: { apiKey: string }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const crawlyard = {
    type: "http",
    url: `${location.origin}/mcp`,
    headers: { Authorization: `Bearer ${apiKey}` },
  };
  return (
    <details>
      <summary>Connect an MCP client</summary>
      <Stack gap="xs" mt="xs">
        <Textarea
          ref={field}
          label="MCP configuration"
          description="Paste it into your AI assistant's settings. A viewer can search and read the archive. A crawler can also scrape and crawl."
          value={JSON.stringify({ mcpServers: { crawlyard } }, null, 2)}
          readOnly
          rows={11}
          wrap="off"
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        />
        <Group justify="flex-end">
          <CopyButton field={field} />
        </Group>
      </Stack>
    </details>
  );
}
