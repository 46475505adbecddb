/** Provides the search box that narrows a list. */

import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { useQueryParams } from "./queryParams";

type Props = { name: string; label: string } & Omit<TextInputProps, "name" | "label">;

/** A search box whose text is the address's parameter `name`. */
export function SearchFilter({ name, label, ...rest }: Props) {
  const [{ [name]: applied = "" }, change] = useQueryParams();
  const [text, setText] = useState(applied);
  const sent = useRef(applied);
  const apply = useDebouncedCallback((value: string) => {
    sent.current = value;
    void change({ [name]: value });
  }, 250);
  useEffect(() => {
    if (applied !== sent.current) setText(applied);
    sent.current = applied;
  }, [applied]);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} />}
      flex="1 1 14rem"
      value={text}
      onChange={({ currentTarget: { value } }) => {
        setText(value);
        apply(value);
      }}
      {...rest}
    />
  );
}
