/** Sets who can see a collection, and shows its public link. */

import { Alert, Radio, Stack, Switch } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import { ACCESS, type Collection, collectionParams } from "@/shared/collections/collection";
import { CopyField } from "@/ui/CopyField";
import { Form } from "@/ui/forms";
import { ButtonLink, TextLink } from "@/ui/links";
import { Section } from "@/ui/Page";

export function Sharing({ collection }: { collection: Collection }) {
  const { access, allowPublicDownload } = collection;
  const form = useForm({ initialValues: { access, allowPublicDownload } });
  const save = api.useMutation("patch", "/api/orgs/{oid}/collections/{coll_id}", {
    meta: { inlineError: true, successMessage: "Saved." },
  });
  return (
    <Stack maw={720}>
      <Section title="Who can see it">
        <Form
          action="Save"
          saving={save}
          onSubmit={form.onSubmit((body) =>
            save.mutate({ params: collectionParams(collection), body }),
          )}
        >
          <Radio.Group aria-label="Sharing" {...form.getInputProps("access")}>
            <Stack gap="sm">
              {Object.entries(ACCESS).map(([value, { label, who }]) => (
                <Radio key={value} value={value} label={label} description={who} />
              ))}
            </Stack>
          </Radio.Group>
          {form.values.access !== "private" && (
            <Switch
              label="Offer a download"
              description="Visitors get the archived pages as one file, without logs, reports or crawl settings."
              {...form.getInputProps("allowPublicDownload", { type: "checkbox" })}
            />
          )}
        </Form>
      </Section>
      {collection.isPublic && <PublicLink collection={collection} />}
      {access === "public" && <GalleryNote />}
    </Stack>
  );
}

export function PublicLink({ collection }: { collection: Collection }) {
  const { slug } = useOrg();
  return (
    <Section
      title="Public page"
      actions={
        <ButtonLink
          to="/explore/$slug/$collection"
          params={{ slug, collection: collection.slug }}
          target="_blank"
          variant="default"
          size="xs"
        >
          Open
        </ButtonLink>
      }
    >
      <CopyField
        label="Link"
        hideLabel
        value={new URL(`/explore/${slug}/${collection.slug}`, location.origin).href}
      />
    </Section>
  );
}

function GalleryNote() {
  const { slug, org, isAdmin } = useOrg();
  if (org.enablePublicProfile) return null;
  return (
    <Alert color="blue">
      Your gallery is switched off, so only people with the link will find this collection.{" "}
      {isAdmin ? (
        <TextLink to="/orgs/$slug/settings" params={{ slug }} c="inherit" underline="always">
          Switch it on in the settings.
        </TextLink>
      ) : (
        "An admin can switch it on."
      )}
    </Alert>
  );
}
