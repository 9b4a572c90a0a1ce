// Tells TypeScript about the tag in React's JSX.

import type { DetailedHTMLProps, HTMLAttributes } from "react";
import type { Client } from "../client.js";
import type { Texts, TsuteErrorEvent, TsuteSearch, TsuteSelectEvent, TsuteSubmitEvent } from "../search-box.js";

export interface TsuteSearchProps extends DetailedHTMLProps<HTMLAttributes<TsuteSearch>, TsuteSearch> {
  index: string;
  "base-url"?: string;
  "token-url"?: string;
  href?: string;
  "results-href"?: string;
  "label-field"?: string;
  "detail-fields"?: string;
  "avatar-field"?: string;
  "avatar-src"?: string;
  "search-in"?: string;
  filter?: string;
  limit?: number | string;
  label?: string;
  placeholder?: string;
  value?: string;
  name?: string;
  disabled?: boolean;
  for?: string;
  mention?: string;
  client?: Client | null;
  texts?: Partial<Texts>;
  "ontsute-select"?: (event: TsuteSelectEvent) => void;
  "ontsute-submit"?: (event: TsuteSubmitEvent) => void;
  "ontsute-error"?: (event: TsuteErrorEvent) => void;
}

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "tsute-search": TsuteSearchProps;
    }
  }
}
