/** Offers the feed of an item or a collection: as whole pages, in chunks, or as an address. */

import { Button, Menu } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconChevronDown, IconDownload } from "@tabler/icons-react";
import { download } from "@/api/token";

type Props = {
  /** Of `markdown.jsonl`. */
  path: string;
  label: string;
  since?: string;
  onlyMainContent?: boolean;
};

export function FeedButtons({ path, label, since, onlyMainContent = true }: Props) {
  const clipboard = useClipboard();
  const address = (chunks: boolean) => {
    const url = new URL(path, location.origin);
    if (since) url.searchParams.set("since", since);
    if (chunks) url.searchParams.set("chunks", "true");
    if (!onlyMainContent) url.searchParams.set("onlyMainContent", "false");
    return url.href;
  };
  return (
    <Button.Group>
      <Button
        variant="default"
        leftSection={<IconDownload size={16} />}
        onClick={() => download(address(false))}
      >
        {label}
      </Button>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant="default" px="xs" aria-label="Feed options">
            <IconChevronDown size={16} />
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item onClick={() => download(address(true))}>
            With chunks, for a vector store
          </Menu.Item>
          {window.isSecureContext && (
            <Menu.Item closeMenuOnClick={false} onClick={() => clipboard.copy(address(true))}>
              {clipboard.copied ? "Copied" : "Copy its address, to call with an API key"}
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
    </Button.Group>
  );
}
