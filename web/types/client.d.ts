/**
 * A client for tsute's HTTP API, for browsers and Node. /openapi.json describes what each call takes and gives.
 *
 *     const client = new Client({ baseURL: "https://search.example.com", token: tokenFrom("/search-token") });
 *     const { hits } = await client.search("people", { q: "smith", limit: 5 });
 *
 * This file imports nothing, so that a site can copy it alone.
 *
 * @module
 */
export type Field = {
    name: string;
    type: "name" | "text" | "keyword" | "int" | "float" | "bool" | "time" | "place";
    many?: boolean;
    /**
     * Whether q looks in this keyword field.
     */
    searchable?: boolean;
    /**
     * Of a field that q looks in; absent if it is 0.
     */
    weight?: number;
};
export type Index = {
    name: string;
    /**
     * If the name is an alias, the index that is described.
     */
    alias_of?: string;
    generation: string;
    created: string;
    documents?: number;
    shards?: number;
    nodes?: number;
    edges?: number;
    fields: Field[];
};
export type Weights = {
    static: number;
    graph: number;
    text: number;
    exact: number;
};
export type Graph = {
    directed: boolean;
    alpha: number;
    keep: number[];
    max_fanout: number;
    scorer: string;
};
export type Caller = {
    kind: "key" | "token" | "public";
    viewer?: string;
    unrestricted?: boolean;
};
export type Description = Index & {
    caller: Caller;
    visibility?: string;
    weights?: Weights;
    graph?: Graph;
    shares?: {
        index: string;
        percent: number;
    }[];
};
export type SearchParams = {
    q?: string;
    /**
     * With "strict", name fields match only as text fields do.
     */
    match?: "forgiving" | "strict";
    /**
     * The fields that q looks in.
     */
    search_in?: string[];
    viewer?: string;
    claims?: Record<string, unknown>;
    filter?: string;
    /**
     * A latitude and a longitude, from which distances are measured.
     */
    near?: number[];
    sort?: string[];
    facets?: string[];
    facet_limit?: number;
    /**
     * Keyword facets list only the values that contain this text.
     */
    facet_query?: string;
    /**
     * The int, float or time fields whose least and greatest values are wanted.
     */
    stats?: string[];
    limit?: number;
    offset?: number;
    fields?: string[];
    /**
     * Adds graph.people to hits, with these fields.
     */
    via_fields?: string[];
    cursor?: string;
    weights?: Partial<Weights>;
    highlight?: boolean;
    explain?: boolean;
    allow_partial?: boolean;
    min_generation?: string;
    unrestricted?: boolean;
};
export type Numeric = number | bigint;
export type Value = string | string[] | Numeric | Numeric[] | boolean;
export type Person = {
    id: string;
    doc: Record<string, Value>;
};
export type Connection = {
    hops: number;
    mutual: number;
    via: string[];
    people?: Person[];
};
export type Span = {
    text: string;
    match?: boolean;
};
export type NameMatch = {
    term: string;
    field: string;
    how: string;
    slips: number;
    whole: boolean;
};
export type Explanation = Weights & {
    boost: number;
    closeness: number;
    names?: NameMatch[];
};
export type FacetCount = {
    value: string | Numeric | boolean;
    count: number;
};
export type Stats = {
    min: Numeric | string;
    max: Numeric | string;
};
export type Hit = {
    id: string;
    /**
     * Only a key is told it.
     */
    score?: number;
    doc: Record<string, Value>;
    /**
     * The metres from near to the hit's place.
     */
    distance_m?: number;
    graph?: Connection;
    highlights?: Record<string, Span[]>;
    explain?: Explanation;
};
export type SearchResult = {
    total: number;
    /**
     * The one that answered, which differs from the name of an alias.
     */
    index: string;
    generation: string;
    took_ms: number;
    next?: string;
    missing: string[];
    hits: Hit[];
    facets?: Record<string, FacetCount[]>;
    /**
     * A field that no match has a value for is left out.
     */
    stats?: Record<string, Stats>;
};
export type FailedSearch = {
    status: number;
    error: {
        code: string;
        message: string;
    };
};
export type PathParams = {
    to: string;
    viewer?: string;
    claims?: Record<string, unknown>;
    fields?: string[];
    min_generation?: string;
    unrestricted?: boolean;
};
export type Path = {
    /**
     * Null if there is no chain of at most four hops to someone whom the viewer may see.
     */
    hops: number | null;
    /**
     * Those in between, from the viewer's end. A token is told only the first.
     */
    people: Person[];
};
export type Change = {
    op: "put" | "patch";
    doc: Record<string, unknown>;
} | {
    op: "delete";
    id: string;
} | {
    op: "link";
    from: string;
    to: string;
    weight?: number;
} | {
    op: "unlink" | "block" | "unblock";
    from: string;
    to: string;
};
export type Applied = {
    index: string;
    generation: string;
    changes: number;
    unchanged: boolean;
};
export type Nodes = {
    generation: string;
    ids: (string | null)[];
    nodes: (number | null)[];
};
export type Friends = {
    generation: string;
    friends: (number[] | null)[];
    weights?: (number[] | null)[];
    counts: number[];
};
export type CallOptions = {
    signal?: AbortSignal;
};
export type TokenFunction = (options: CallOptions) => string | null | undefined | Promise<string | null | undefined>;
export type ClientOptions = {
    /**
     * What comes before /v1. The default is the page's own origin.
     */
    baseURL?: string;
    /**
     * An API key or a JWT. A function's result is kept until the server refuses it.
     */
    token?: string | null | TokenFunction;
    /**
     * The milliseconds that a whole call may take, or Infinity. The default is 40,000.
     */
    timeout?: number;
    /**
     * How often a call is sent again when the server is busy. The default is 4.
     */
    retries?: number;
};
/** A failed call. One that its signal aborts throws the signal's reason instead. */
export declare class ApiError extends Error {
    status: number;
    code: string;
    /** The seconds to wait before trying again, if the server said. */
    retryAfter: number | undefined;
    /**
     * @param {number} status The HTTP status, or 0 if no whole answer came.
     * @param {string} code The API's code, or one of the client's own: "network" or "timeout" with status 0,
     *   "http" for an answer that is not tsute's, and "token" for a token route that failed.
     * @param {string} message
     * @param {ErrorOptions & {retryAfter?: number}} [options]
     */
    constructor(status: number, code: string, message: string, options?: ErrorOptions & {
        retryAfter?: number;
    });
}
/**
 * Makes a token function from a site's token route. The route gets a GET with the site's cookies,
 * and answers with {"token": "…"}, or with 401 if nobody is signed in.
 * @param {string | URL} url
 * @returns {(options?: CallOptions) => Promise<string | null>}
 */
export declare function tokenFrom(url: string | URL): (options?: CallOptions) => Promise<string | null>;
export declare class Client {
    #private;
    /** @param {ClientOptions} [options] */
    constructor({ baseURL, token, timeout, retries }?: ClientOptions);
    /**
     * Lists the indexes that the caller may read.
     * @param {CallOptions} [options]
     * @returns {Promise<{indexes: Index[]}>}
     */
    indexes(options?: CallOptions): Promise<{
        indexes: Index[];
    }>;
    /**
     * Describes an index, and says who the caller counts as there.
     * @param {string} name
     * @param {CallOptions & {viewer?: string}} [options] Of an alias, the index that serves this viewer is described.
     * @returns {Promise<Description>}
     */
    index(name: string, { viewer, ...options }?: CallOptions & {
        viewer?: string;
    }): Promise<Description>;
    /**
     * @param {string} name
     * @param {SearchParams} [params]
     * @param {CallOptions} [options]
     * @returns {Promise<SearchResult>}
     */
    search(name: string, params?: SearchParams, options?: CallOptions): Promise<SearchResult>;
    /**
     * Runs one to ten searches in one request. Each has its own result or error, in the same order.
     * @param {string} name
     * @param {SearchParams[]} searches
     * @param {CallOptions} [options]
     * @returns {Promise<{results: (SearchResult | FailedSearch)[]}>}
     */
    multiSearch(name: string, searches: SearchParams[], options?: CallOptions): Promise<{
        results: (SearchResult | FailedSearch)[];
    }>;
    /**
     * Says that a viewer is about to search, so that their first search is quick. A token needs no parameters.
     * @param {string} name
     * @param {Pick<SearchParams, "viewer" | "claims">} [params]
     * @param {CallOptions} [options]
     * @returns {Promise<{}>}
     */
    announce(name: string, params?: Pick<SearchParams, "viewer" | "claims">, options?: CallOptions): Promise<{}>;
    /**
     * Finds a shortest chain of friends from the viewer to someone.
     * @param {string} name
     * @param {PathParams} params
     * @param {CallOptions} [options]
     * @returns {Promise<Path>}
     */
    path(name: string, params: PathParams, options?: CallOptions): Promise<Path>;
    /**
     * Applies changes in order, all or none, and resolves once they are durable. It takes a write key.
     * @param {string} name
     * @param {Change[]} changes
     * @param {CallOptions} [options]
     * @returns {Promise<Applied>}
     */
    apply(name: string, changes: Change[], options?: CallOptions): Promise<Applied>;
    /**
     * Translates ids into node numbers, or back. It takes a key.
     * @param {string} name
     * @param {{ids?: string[], nodes?: number[], generation?: string}} body
     * @param {CallOptions} [options]
     * @returns {Promise<Nodes>}
     */
    nodes(name: string, body: {
        ids?: string[];
        nodes?: number[];
        generation?: string;
    }, options?: CallOptions): Promise<Nodes>;
    /**
     * Fetches the friend lists of as many of the first nodes as fit in an answer. It takes a key.
     * @param {string} name
     * @param {{nodes: number[], generation?: string, max_friends?: number, viewer?: string}} body
     * @param {CallOptions} [options]
     * @returns {Promise<Friends>}
     */
    friends(name: string, body: {
        nodes: number[];
        generation?: string;
        max_friends?: number;
        viewer?: string;
    }, options?: CallOptions): Promise<Friends>;
    /**
     * Fetches the bytes of a scorer.
     * @param {string} [path] A description's graph.scorer. The default is the built-in scorer.
     * @param {CallOptions} [options]
     * @returns {Promise<ArrayBuffer>}
     */
    scorer(path?: string, options?: CallOptions): Promise<ArrayBuffer>;
}
