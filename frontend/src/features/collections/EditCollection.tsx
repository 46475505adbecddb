/** Lets a crawler change a collection's details and thumbnail, or delete it. */

import {
  Box,
  Button,
  Fieldset,
  FileButton,
  Grid,
  Group,
  Stack,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useRef } from "react";
import { api } from "@/api/client";
import { upload } from "@/api/upload";
import { useOrg } from "@/session/context";
import { RestoredNotice, useKeptForm } from "@/session/keptForm";
import { Cover } from "@/shared/collections/Cover";
import type { Collection } from "@/shared/collections/collection";
import { collectionParams } from "@/shared/collections/collection";
import { Description } from "@/shared/collections/Description";
import { confirm } from "@/ui/confirm";
import { Form, REQUIRED } from "@/ui/forms";
import { Section } from "@/ui/Page";
import { HomePage } from "./HomePage";

type Props = { collection: Collection };

export function EditCollection({ collection }: Props) {
  const { mayAdd } = useOrg();
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 7 }}>
        <Details collection={collection} />
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 5 }}>
        <Stack>
          <Thumbnail collection={collection} />
          <HomePage collection={collection} />
          {mayAdd && <Delete collection={collection} />}
        </Stack>
      </Grid.Col>
    </Grid>
  );
}

function Details({ collection }: Props) {
  const { name, caption, description } = collection;
  const saved = { name, caption: caption ?? "", description: description ?? "" };
  const { form, markSaved, ...kept } = useKeptForm(`collection.${collection.id}`, saved);
  const save = api.useMutation("patch", "/api/orgs/{oid}/collections/{coll_id}", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: markSaved,
  });
  return (
    <Section title="Details">
      <Form
        action="Save"
        saving={save}
        onSubmit={form.onSubmit((body) =>
          save.mutate({ params: collectionParams(collection), body }),
        )}
      >
        <RestoredNotice {...kept} />
        <TextInput label="Name" {...REQUIRED} {...form.getInputProps("name")} />
        <TextInput
          label="Summary"
          description="One line, shown under the name."
          {...form.getInputProps("caption")}
        />
        <Textarea
          label="Description"
          description="In Markdown: **bold**, # a heading, - a list, [a link](https://example.org)."
          autosize
          minRows={8}
          {...form.getInputProps("description")}
        />
        {form.values.description && (
          <Fieldset legend="Preview" miw={0}>
            <Description text={form.values.description} />
          </Fieldset>
        )}
      </Form>
    </Section>
  );
}

function Thumbnail({ collection }: Props) {
  const { oid, mayAdd } = useOrg();
  const forget = useRef<() => void>(null);
  const put = useMutation({
    mutationFn: (file: File) =>
      upload(`/api/orgs/${oid}/collections/${collection.id}/thumbnail`, file),
    // Or choosing the same file again would do nothing.
    onSettled: () => forget.current?.(),
  });
  const remove = api.useMutation("delete", "/api/orgs/{oid}/collections/{coll_id}/thumbnail");
  return (
    <Section title="Thumbnail" about="A PNG, JPEG, GIF or WebP of up to 2 MB.">
      <Box maw={280} bdrs="md" style={{ overflow: "hidden" }}>
        <Cover collection={collection} />
      </Box>
      <Group gap="xs">
        {mayAdd && (
          <FileButton
            accept="image/png,image/jpeg,image/gif,image/webp"
            resetRef={forget}
            onChange={(file) => file && put.mutate(file)}
          >
            {(props) => (
              <Button variant="default" loading={put.isPending} {...props}>
                Choose a picture
              </Button>
            )}
          </FileButton>
        )}
        {mayAdd && collection.thumbnail && (
          <Button
            variant="default"
            onClick={() => remove.mutate({ params: collectionParams(collection) })}
          >
            Remove picture
          </Button>
        )}
      </Group>
    </Section>
  );
}

function Delete({ collection }: Props) {
  const { slug } = useOrg();
  const navigate = useNavigate();
  const remove = api.useMutation("delete", "/api/orgs/{oid}/collections/{coll_id}", {
    meta: { successMessage: "The collection is deleted." },
    onSuccess: () => navigate({ to: "/orgs/$slug/collections", params: { slug }, replace: true }),
  });
  const ask = () =>
    confirm({
      title: `Delete ${collection.name}?`,
      text: "Links to it stop working. Its items stay in your archive.",
      action: "Delete",
      onConfirm: () => remove.mutate({ params: collectionParams(collection) }),
    });
  return (
    <Section title="Delete" about="Its items stay in your archive.">
      <Group>
        <Button variant="light" color="red" loading={remove.isPending} onClick={ask}>
          Delete collection
        </Button>
      </Group>
    </Section>
  );
}
