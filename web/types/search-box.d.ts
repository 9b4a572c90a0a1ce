/**
 * Defines <tsute-search>: a search box for people, or with `for` an @mention picker for a textarea.
 *
 *     <script type="module" src="https://search.example.com/web/search-box.js"></script>
 *     <tsute-search index="people" token-url="/search-token" href="/people/{id}"></tsute-search>
 *
 * @module
 */
/// <reference path="./search-box/globals.d.ts" preserve="true" />
import { Client } from "./client.js";
import type { Hit } from "./client.js";
export type Texts = import("./shared/texts.js").Texts;
export type TsuteSelectEvent = CustomEvent<{
    hit: Hit;
    label: string;
    url: string | null;
}>;
export type TsuteSubmitEvent = CustomEvent<{
    query: string;
    url: string | null;
}>;
export type TsuteErrorEvent = CustomEvent<{
    error: Error;
}>;
/**
 * A server that renders pages may import this module, and has no HTMLElement.
 * @type {typeof HTMLElement}
 */
declare const BaseElement: typeof HTMLElement;
export declare class TsuteSearch extends BaseElement {
    #private;
    static observedAttributes: string[];
    static formAssociated: boolean;
    constructor();
    /** The client to search with, in place of one made from `base-url` and `token-url`. */
    get client(): Client | null | undefined;
    /** @param {Client | null | undefined} client */
    set client(client: Client | null | undefined);
    /**
     * Texts that replace the built-in ones.
     * @returns {Partial<Texts>}
     */
    get texts(): Partial<Texts>;
    /** @param {Partial<Texts> | null | undefined} texts */
    set texts(texts: Partial<Texts> | null | undefined);
    /**
     * The text in the search box.
     * @returns {string}
     */
    get value(): string;
    /** @param {string | null | undefined} value */
    set value(value: string | null | undefined);
    connectedCallback(): void;
    disconnectedCallback(): void;
    formResetCallback(): void;
    /** @param {boolean} disabled */
    formDisabledCallback(disabled: boolean): void;
    /**
     * @param {string} name
     * @param {string | null} before
     * @param {string | null} after
     */
    attributeChangedCallback(name: string, before: string | null, after: string | null): void;
}
export {};
