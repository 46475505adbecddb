/** Lets the quick start try an address first, and then crawl it without what was excluded. */

import { Button, Group, Modal, Stack } from "@mantine/core";
import { useState } from "react";
import { asList, type Draft } from "@/shared/workflows/draft";
import { TrialReport } from "@/shared/workflows/TrialReport";
import { useTrialRun } from "@/shared/workflows/trial";

type Props = { draft: Draft; size: string; startCrawl: (draft: Draft) => void };

export function QuickTrial({ draft, size, startCrawl }: Props) {
  const run = useTrialRun();
  /** Null while the dialog is closed. */
  const [exclude, setExclude] = useState<string[] | null>(null);
  function open() {
    if (exclude) return; // The second half of a double click.
    setExclude(asList(draft.config.exclude));
    run.start(draft);
  }
  function close() {
    if (run.trial && run.isRunning) run.stop.mutate();
    setExclude(null);
  }
  function crawl() {
    close();
    startCrawl({ ...draft, config: { ...draft.config, exclude } });
  }
  return (
    <>
      <Button variant="default" size={size} onClick={open}>
        Trial run
      </Button>
      <Modal opened={!!exclude} onClose={close} title="Trial run" size="xl" padding="xs">
        <Stack>
          <TrialReport run={run} excluded={exclude ?? []} onChange={setExclude} />
          <Group gap="xs" justify="flex-end">
            <Button variant="default" onClick={close}>
              Cancel
            </Button>
            <Button onClick={crawl}>Start the real crawl</Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
