/** Takes a workflow's seeds, typed or as an uploaded file. */

import { Button, FileButton, Group, Progress, Stack, Text, Textarea } from "@mantine/core";
import { IconFileText, IconUpload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { upload } from "@/api/upload";
import { useOrg } from "@/session/context";
import type { DraftForm } from "@/shared/workflows/draft";
import { ErrorState, Loaded, type Query } from "@/ui/states";
import { CODE_INPUT } from "./fields";
import { SeedNotes } from "./SeedNotes";

type Props = {
  form: DraftForm;
  read: Query<Schemas["SeedsRead"]>;
  hint?: string;
  onRemoveFile: () => void;
};

export function SeedsField({ form, read, hint, onRemoveFile }: Props) {
  const { oid, mayAdd } = useOrg();
  const [share, setShare] = useState(0);
  const send = useMutation({
    meta: { inlineError: true, skipsRefresh: true },
    mutationFn: (file: File) =>
      upload<Schemas["SeedFileAdded"]>(
        `/api/orgs/${oid}/files/seedFile?${new URLSearchParams({ filename: file.name })}`,
        file,
        { onProgress: setShare },
      ),
    onSuccess: ({ id }) => form.setFieldValue("config.seedFileId", id),
  });
  const fileId = form.values.config.seedFileId;
  if (fileId) {
    return <SeedFile id={fileId} onRemove={onRemoveFile} />;
  }
  return (
    <Stack gap="xs">
      <Textarea
        {...CODE_INPUT}
        label="Seeds"
        description={`The addresses where the crawl starts, one on each line. ${hint ?? ""}`}
        placeholder="example.org/news/"
        minRows={3}
        maxRows={12}
        wrap="off"
        {...form.getInputProps("seedText")}
      />
      {form.values.seedText.trim() && read.data && (
        <SeedNotes seeds={read.data.urls.length} {...read.data} />
      )}
      <ErrorState error={read.error ?? send.error} />
      {mayAdd && (
        <Group gap="xs">
          {/* A new one after each try, so that a mended file of the same name can be picked. */}
          <FileButton key={send.failureCount} onChange={(file) => file && send.mutate(file)}>
            {(props) => (
              <Button
                {...props}
                variant="default"
                size="xs"
                loading={send.isPending}
                leftSection={<IconUpload size={14} />}
              >
                Use a file instead
              </Button>
            )}
          </FileButton>
          <Text size="xs" c="dimmed">
            Plain text or CSV, with up to 2 million addresses.
          </Text>
        </Group>
      )}
      {send.isPending && <Progress value={share * 100} aria-label="Upload" />}
    </Stack>
  );
}

function SeedFile({ id, onRemove }: { id: string; onRemove: () => void }) {
  const query = api.useQuery("get", "/api/orgs/{oid}/files/{file_id}", {
    params: { path: { oid: useOrg().oid, file_id: id } },
  });
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <IconFileText size={20} stroke={1.6} />
        <Text fw={500} flex={1} className="anywhere">
          {query.data?.name ?? "Seed file"}
        </Text>
        <Button variant="default" size="xs" onClick={onRemove}>
          Remove file
        </Button>
      </Group>
      <Loaded query={query}>{(file) => <SeedNotes seeds={file.seedCount} {...file} />}</Loaded>
    </Stack>
  );
}
