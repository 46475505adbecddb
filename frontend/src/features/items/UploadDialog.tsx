/** Lets a crawler upload an archive as a new item. */

import {
  Button,
  Checkbox,
  FileInput,
  Group,
  Modal,
  Progress,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { useWindowEvent } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { upload } from "@/api/upload";
import { bytes } from "@/lib/format";
import { useOrg } from "@/session/context";
import { ErrorState } from "@/ui/states";

export function UploadDialog({ onClose }: { onClose: () => void }) {
  const { oid, slug, org } = useOrg();
  const navigate = useNavigate();
  const [sent, setSent] = useState(0);
  const running = useRef<AbortController>(null);
  const form = useForm({
    initialValues: { file: null as File | null, name: "", tags: [] as string[], ocr: true },
    validate: {
      // A browser sends the whole file before it reads a refusal.
      file(it) {
        const room = (org.quotas.storageQuota || Number.POSITIVE_INFINITY) - org.bytesStored;
        if (!it) return "Choose a file.";
        return it.size > room
          ? `It is ${bytes(it.size)}, and there is room for ${bytes(Math.max(0, room))}.`
          : null;
      },
    },
  });
  const { file, name, tags, ocr } = form.values;
  const send = useMutation({
    meta: { inlineError: true, successMessage: "Uploaded." },
    mutationFn(file: File) {
      const query = new URLSearchParams([
        ["filename", file.name],
        ["name", name || file.name],
        ...tags.map((it) => ["tags", it]),
        ...(ocr ? [] : [["ocr", "false"]]),
      ]);
      running.current = new AbortController();
      setSent(0);
      const options = { onProgress: setSent, signal: running.current.signal };
      return upload<{ id: string }>(`/api/orgs/${oid}/uploads/stream?${query}`, file, options);
    },
    onSuccess: ({ id }) => navigate({ to: "/orgs/$slug/items/$id", params: { slug, id } }),
  });
  const isBusy = send.isPending;
  useWindowEvent("beforeunload", (event) => isBusy && event.preventDefault());
  return (
    <Modal
      opened
      onClose={onClose}
      title="Upload an archive"
      withCloseButton={!isBusy}
      closeOnClickOutside={!isBusy}
      closeOnEscape={!isBusy}
    >
      <form onSubmit={form.onSubmit(() => send.mutate(file as File))}>
        <Stack>
          <FileInput
            label="File"
            description="WACZ, WARC or ARC, from any tool."
            placeholder="Choose a file"
            disabled={isBusy}
            {...form.getInputProps("file")}
          />
          <TextInput
            label="Name"
            placeholder={file?.name}
            disabled={isBusy}
            {...form.getInputProps("name")}
          />
          <TagsInput label="Tags" disabled={isBusy} {...form.getInputProps("tags")} />
          <Checkbox
            label="Read scans and pictures"
            description="Search then finds their text, if this server has OCR."
            disabled={isBusy}
            {...form.getInputProps("ocr", { type: "checkbox" })}
          />
          {isBusy && file && (
            <Stack gap={4}>
              <Progress value={sent * 100} animated={sent === 1} aria-label="Sent" />
              <Text size="sm" c="dimmed">
                {sent < 1
                  ? `${bytes(sent * file.size)} of ${bytes(file.size)}`
                  : "Checking the file and listing its pages…"}
              </Text>
            </Stack>
          )}
          <ErrorState error={send.error} />
          <Group justify="flex-end">
            <Button
              variant="default"
              onClick={() => (isBusy ? running.current?.abort() : onClose())}
            >
              Cancel
            </Button>
            <Button type="submit" loading={isBusy}>
              Start upload
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
