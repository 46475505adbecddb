/** Keeps a half-filled form in the browser, for one user in one organisation. */

import { Alert, Button, Group } from "@mantine/core";
import { type UseFormInput, useForm } from "@mantine/form";
import { useEffect, useState } from "react";
import { difference, overlaid, type Tree } from "@/lib/differences";
import { withoutLogins } from "@/lib/typedText";
import { useOrg, useUser } from "./context";

/** Only the changed fields, so that the others show what has been saved meanwhile. */
type Kept = { before: Tree; after: Tree; lostLogin: boolean };

type Options<T extends Tree> = Pick<UseFormInput<T>, "validate"> & {
  /** The field that holds URLs. Their passwords are not kept. */
  urlField?: keyof T & string;
};

/** A form that starts from `fresh`, with whatever was typed and not saved the last time. */
export function useKeptForm<T extends Tree>(name: string, fresh: T, options: Options<T> = {}) {
  const { urlField, validate } = options;
  const key = `crawlyard.form.${useUser().id}.${useOrg().oid}.${name}`;
  const [restored, setRestored] = useState(() => read(key));
  const [initial, setInitial] = useState(() => overlaid(fresh, restored?.before));
  const [discards, setDiscards] = useState(0);
  const form = useForm<T>({ initialValues: overlaid(fresh, restored?.after), validate });
  useEffect(
    () => write(key, initial, form.values, urlField),
    [key, initial, form.values, urlField],
  );

  function forget(values: T) {
    localStorage.removeItem(key);
    setInitial(values);
    setRestored(null);
  }
  return {
    form,
    /** The values that the changes were made to. */
    initial,
    restored,
    /** A key for inputs that hold text of their own, so that they start afresh. */
    discards,
    markSaved: () => forget(form.getValues()),
    discard() {
      forget(fresh);
      form.setValues(fresh);
      form.clearErrors();
      setDiscards(discards + 1);
    },
  };
}

type NoticeProps = { restored: Kept | null; discard: () => void };

/** Says that a form holds what was typed earlier, and offers to throw that away. */
export function RestoredNotice({ restored, discard }: NoticeProps) {
  if (!restored) return null;
  return (
    <Alert color="blue" role="note" p="sm">
      <Group justify="space-between" gap="xs">
        What you typed here earlier is back. It is not saved yet.
        {restored.lostLogin && " Passwords in addresses were not kept, so type them again."}
        <Button variant="default" size="xs" onClick={discard}>
          Discard
        </Button>
      </Group>
    </Alert>
  );
}

function read(key: string): Kept | null {
  return JSON.parse(localStorage.getItem(key) ?? "null");
}

function write(key: string, initial: Tree, values: Tree, urlField = "") {
  const after = difference(values, initial);
  if (!Object.keys(after).length) return localStorage.removeItem(key);
  const urls = after[urlField];
  if (typeof urls === "string") after[urlField] = withoutLogins(urls);
  const lostLogin = after[urlField] !== urls || !!read(key)?.lostLogin;
  const before = difference(initial, values);
  if (typeof before[urlField] === "string") before[urlField] = withoutLogins(before[urlField]);
  try {
    localStorage.setItem(key, JSON.stringify({ before, after, lostLogin }));
  } catch {
    // It is larger than the browser allows. An older copy would pass for the whole.
    localStorage.removeItem(key);
  }
}
