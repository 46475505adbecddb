/** Sets where events are posted, and manages the secret that signs them. */

import { Button, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDisclosure } from "@mantine/hooks";
import { api } from "@/api/client";
import { fieldErrors } from "@/api/errors";
import { useOrg } from "@/session/context";
import { CopyField } from "@/ui/CopyField";
import { confirm } from "@/ui/confirm";
import { Facts } from "@/ui/Facts";
import { DialogButton, Form } from "@/ui/forms";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";
import { Deliveries } from "./Deliveries";
import { EVENTS } from "./webhookEvents";

export function Webhooks() {
  const urls = useOrg().org.webhookUrls;
  const chosen = Object.entries(EVENTS).filter(([event]) => urls[event]);
  return (
    <Stack>
      <Section
        title="Events"
        about="Crawlyard tells another system when something happens, by posting to its address."
        actions={
          <DialogButton label="Choose events" width="xl">
            {(close) => <Addresses close={close} />}
          </DialogButton>
        }
      >
        {chosen.length ? (
          <Facts facts={Object.fromEntries(chosen.map(([event, label]) => [label, urls[event]]))} />
        ) : (
          <Text size="sm">No event is sent yet.</Text>
        )}
      </Section>
      <Secret />
      <Deliveries />
    </Stack>
  );
}

function Addresses({ close }: { close: () => void }) {
  const { oid, org } = useOrg();
  const form = useForm({
    initialValues: Object.fromEntries(
      Object.keys(EVENTS).map((event) => [event, org.webhookUrls[event] ?? ""]),
    ),
  });
  const save = api.useMutation("post", "/api/orgs/{oid}/event-webhook-urls", {
    meta: { inlineError: true, successMessage: "Saved." },
    onSuccess: close,
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  return (
    <Form
      action="Save"
      saving={save}
      onSubmit={form.onSubmit((body) => save.mutate({ params: { path: { oid } }, body }))}
    >
      <Text size="sm" c="dimmed">
        Give an address for each event that you want. Several can share one.
      </Text>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        {Object.entries(EVENTS).map(([event, label]) => (
          <TextInput
            key={event}
            label={label}
            type="url"
            placeholder="https://"
            {...form.getInputProps(event)}
          />
        ))}
      </SimpleGrid>
    </Form>
  );
}

function Secret() {
  const options = { params: { path: { oid: useOrg().oid } } };
  const [shown, { toggle }] = useDisclosure();
  const query = api.useQuery("get", "/api/orgs/{oid}/webhook-secret", options, { enabled: shown });
  const replace = api.useMutation("post", "/api/orgs/{oid}/webhook-secret", {
    meta: { successMessage: "The secret is replaced." },
  });
  const ask = () =>
    confirm({
      title: "Replace the signing secret?",
      text: "Receivers that check signatures will refuse deliveries until they have the new one.",
      action: "Replace",
      onConfirm: () => replace.mutate(options),
    });
  return (
    <Section
      title="Signing secret"
      about="With it, a receiver can check that a delivery came from Crawlyard."
      actions={
        <>
          <Button variant="default" onClick={toggle}>
            {shown ? "Hide secret" : "Show secret"}
          </Button>
          <Button variant="default" onClick={ask} loading={replace.isPending}>
            Replace secret
          </Button>
        </>
      }
    >
      {shown && (
        <Loaded query={query}>
          {({ secret }) => <CopyField label="Secret" hideLabel value={secret} />}
        </Loaded>
      )}
    </Section>
  );
}
