/** Provides the buttons that pause, resume, stop and cancel a crawl. */

import { Button, Checkbox, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconPlayerPause, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useOrg, useUser } from "@/session/context";
import { PAUSED } from "@/shared/items/crawlState";
import { type Item, itemPathParams } from "@/shared/items/item";
import { confirm } from "@/ui/confirm";

export function CrawlControls({ item }: { item: Item }) {
  const { mayAdd } = useOrg();
  const params = { path: itemPathParams(item) };
  const pause = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/pause");
  const resume = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/resume");
  const stop = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/stop");
  const [cancelling, cancel] = useDisclosure();
  const askToStop = () =>
    confirm({
      title: "Stop this crawl?",
      text: "It ends as a finished crawl, with the pages captured so far. To carry on later, pause it instead.",
      action: "Stop crawl",
      onConfirm: () => stop.mutate({ params }),
    });
  return (
    <>
      {PAUSED.includes(item.state)
        ? mayAdd && (
            <Button
              leftSection={<IconPlayerPlay size={16} />}
              loading={resume.isPending}
              onClick={() => resume.mutate({ params })}
            >
              Resume
            </Button>
          )
        : !item.stopping && (
            <Button
              variant="default"
              leftSection={<IconPlayerPause size={16} />}
              loading={pause.isPending || item.shouldPause}
              onClick={() => pause.mutate({ params })}
            >
              Pause
            </Button>
          )}
      <Button
        variant="default"
        leftSection={<IconPlayerStop size={16} />}
        loading={item.stopping}
        onClick={askToStop}
      >
        Stop
      </Button>
      <Button variant="default" onClick={cancel.open}>
        Cancel
      </Button>
      {cancelling && <CancelDialog item={item} onClose={cancel.close} />}
    </>
  );
}

function CancelDialog({ item, onClose }: { item: Item; onClose: () => void }) {
  const [discard, setDiscard] = useState(false);
  const [{ isAdmin }, user] = [useOrg(), useUser()];
  const cancel = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/cancel", {
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title="Cancel this crawl?">
      <Stack>
        <Text size="sm">
          It ends at once, and does not count as finished. Its pages can still be replayed and
          downloaded.
        </Text>
        {(isAdmin || user.id === item.userid) && (
          <Checkbox
            label="Delete what it has captured"
            checked={discard}
            onChange={(event) => setDiscard(event.currentTarget.checked)}
          />
        )}
        <Group justify="flex-end">
          <Button variant="default" onClick={onClose}>
            Go back
          </Button>
          <Button
            color="red"
            loading={cancel.isPending}
            onClick={() =>
              cancel.mutate({ params: { path: itemPathParams(item), query: { discard } } })
            }
          >
            Cancel crawl
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
