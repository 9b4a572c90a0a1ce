export type Texts = {
    /**
     * The name of the box and its list, and the placeholder.
     */
    label: string;
    searching: string;
    noOne: string;
    /**
     * Read out by screen readers.
     */
    found: (shown: number, total: number) => string;
    allResults: string;
    friend: string;
    /**
     * Marks a friend of a friend.
     */
    second: string;
    mutual: (count: number) => string;
    /**
     * Comes before the names of mutual friends.
     */
    colon: string;
    /**
     * Comes between names.
     */
    comma: string;
    /**
     * Comes before the last name.
     */
    and: string;
    /**
     * Stands for the mutual friends who are not named.
     */
    more: (count: number) => string;
    signedOut: string;
    busy: string;
    unreachable: string;
    failed: string;
};
/** @param {string} [lang] A language tag. The default is the document's, where there is a document. */
export declare function textsIn(lang?: string): Texts;
/**
 * @param {Element} element
 * @param {Partial<Texts>} replacements
 * @returns {Texts}
 */
export declare function textsFor(element: Element, replacements: Partial<Texts>): Texts;
/**
 * What a visitor is told about a failure. The error's own message is for developers.
 * @param {Error & {status?: number}} error
 * @param {Texts} texts
 */
export declare function failureText({ status }: Error & {
    status?: number;
}, texts: Texts): string;
