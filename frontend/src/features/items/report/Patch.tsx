/** Lets a crawler patch a finished crawl, and shows how the patch is going. */

import { Alert, Button, Group, Modal, Stack, Text, Textarea } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useState } from "react";
import { api } from "@/api/client";
import { count, plural } from "@/lib/format";
import { linesOf } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { explainState } from "@/shared/items/crawlState";
import { type Item, itemPathParams } from "@/shared/items/item";
import { ErrorState } from "@/ui/states";

const ROUTE = "/api/orgs/{oid}/crawls/{crawl_id}/patch";

export function PatchButtons({ item, hasFailures }: { item: Item; hasFailures: boolean }) {
  const { mayAdd } = useOrg();
  const [text, setText] = useState("");
  const [adding, dialog] = useDisclosure();
  const retry = api.useMutation("post", ROUTE);
  const add = api.useMutation("post", ROUTE, {
    meta: { inlineError: true },
    onSuccess: dialog.close,
  });
  const params = { path: itemPathParams(item) };
  if (!mayAdd || !item.finished || item.activePatch || item.activeQAStats) return null;
  return (
    <>
      <Button variant="default" onClick={dialog.open}>
        Add pages
      </Button>
      {hasFailures && (
        <Button
          loading={retry.isPending}
          onClick={() => retry.mutate({ params, body: { retryFailed: true } })}
        >
          Retry failed
        </Button>
      )}
      <Modal opened={adding} onClose={dialog.close} title="Add pages to this crawl">
        <Stack>
          <Textarea
            label="URLs"
            description="One on each line. Their links are not followed."
            rows={6}
            data-autofocus
            value={text}
            onChange={(event) => setText(event.currentTarget.value)}
          />
          <ErrorState error={add.error} />
          <Button
            ml="auto"
            disabled={!text.trim()}
            loading={add.isPending}
            onClick={() => add.mutate({ params, body: { urls: linesOf(text) } })}
          >
            Capture them
          </Button>
        </Stack>
      </Modal>
    </>
  );
}

export function PatchStatus({ item }: { item: Item }) {
  const { isCrawler } = useOrg();
  const stop = api.useMutation("post", "/api/orgs/{oid}/crawls/{crawl_id}/stop");
  const patch = item.activePatch;
  if (!patch) {
    const why = item.lastPatchState && explainState(item.lastPatchState, item.lastPatchReason);
    return why && item.lastPatchState !== "complete" ? (
      <Alert color="yellow" role="note">
        The last attempt to add pages ended early. {why}
      </Alert>
    ) : null;
  }
  return (
    <Alert color="blue" role="status">
      <Group justify="space-between">
        <Text size="sm">
          Adding to this crawl: {count(patch.stats.done)} of{" "}
          {plural(patch.stats.found ?? 0, "page")} done. {explainState(patch.state)}
        </Text>
        {isCrawler && (
          <Button
            size="xs"
            variant="default"
            onClick={() => stop.mutate({ params: { path: itemPathParams(item) } })}
          >
            Stop
          </Button>
        )}
      </Group>
    </Alert>
  );
}
