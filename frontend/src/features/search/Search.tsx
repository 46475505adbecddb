import { Page } from "@/ui/Page";

export default function Search() {
  return <Page title="Search">{null}</Page>;
}
