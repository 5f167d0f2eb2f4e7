-- The format version is in `PRAGMA user_version`. Times are seconds since 1970.
-- Only views.sql is a promise to users. A change here needs the same change in migrations/.

-- One row for each command that did something.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,   -- run, audit, publish or rollback
    crawl_id   INTEGER,         -- several runs share a crawl that was resumed
    started_at REAL NOT NULL,
    outcome    TEXT,            -- NULL while running, and after a kill
    given      TEXT NOT NULL,   -- JSON: the settings files and flags, less secrets
    summary    TEXT             -- JSON: what --json printed
);

-- One snapshot of the site. Only the last few are kept.
CREATE TABLE crawls (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    resume_digest      TEXT NOT NULL,  -- of the settings under which it may resume
    facts_digest       TEXT NOT NULL,  -- of the code and settings that decide what is read from a body
    fingerprint_digest TEXT NOT NULL,  -- of those that decide its fingerprint
    url         TEXT NOT NULL,  -- after adopting a redirect
    public_url  TEXT,
    started_at  REAL NOT NULL,
    progress_at REAL NOT NULL,
    is_open     INTEGER NOT NULL DEFAULT 1,
    is_complete INTEGER NOT NULL DEFAULT 0,
    robots_txt  TEXT NOT NULL DEFAULT '',
    notes       TEXT NOT NULL DEFAULT '{}'  -- JSON: traps, and why it is incomplete
);

-- Every URL met, under its public name. Ids are dense and reused, so a crawl's seen-set takes one byte for each.
CREATE TABLE urls (
    id  INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE
);

-- A row for each URL that is not written in its normal form, or that the site writes in a second way.
CREATE TABLE spellings (
    url_id INTEGER PRIMARY KEY,
    normal TEXT NOT NULL,  -- core.urls.normal_form
    other  TEXT            -- the spelling to try if that in `urls` fails
);
CREATE INDEX normal_forms ON spellings (normal);

-- Work to do. A row leaves in the transaction that records its visit, so it stays through retries and kills.
CREATE TABLE frontier (
    crawl_id INTEGER NOT NULL,
    lane     INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    url_id   INTEGER NOT NULL,
    role     TEXT NOT NULL,
    depth    INTEGER,
    hops     INTEGER NOT NULL,  -- redirects in a row that led here
    via_id   INTEGER,
    PRIMARY KEY (crawl_id, lane, seq)
) WITHOUT ROWID;

-- What one crawl made of one URL, fetched or not. Every link of a visited page has a row in the same crawl.
CREATE TABLE visits (
    crawl_id      INTEGER NOT NULL,
    url_id        INTEGER NOT NULL,
    role          TEXT NOT NULL,  -- page, resource or external
    depth         INTEGER,        -- fewest clicks from a start URL
    via_id        INTEGER,        -- the page before it on such a path
    reason        TEXT,           -- why it is not indexable; NULL if it is
    note          TEXT,           -- the evidence for the reason; for a redirect to a URL, the cookies that it sets
    status        INTEGER,        -- NULL: not fetched; 0: no answer
    fetched_at    REAL,
    millis        INTEGER,
    attempts      INTEGER,
    content_type  TEXT,
    size          INTEGER,
    flags         INTEGER NOT NULL,  -- records.Flag
    robots        INTEGER NOT NULL,  -- records.Directive, from the headers
    redirect_id   INTEGER,
    facts_id      INTEGER,        -- kept for a while when the page fails temporarily
    good_at       REAL,           -- the last 200 or 304
    full_at       REAL,           -- the last 200
    etag          TEXT,
    link_header   TEXT,
    header_date   REAL,           -- Last-Modified, if it was older than Date
    left_out      TEXT,           -- the listing's decision: why it is not in the sitemap; NULL if it is
    needed_status INTEGER,        -- for a failed render: the status of a request that the page needed
    shown_facts_id INTEGER,       -- for an error page: what it showed. facts_id is what it last said
    page_kind     TEXT,           -- one of records.PAGE_KINDS, if the survey found it to be one
    edit          TEXT,           -- what was edited since its earlier self, in words
    edited_at     REAL,           -- when an earlier crawl, which was not published, first saw that edit
    failing_since REAL,           -- when its failures in a row are taken to have begun
    body_digest   INTEGER,        -- of the body that gave its facts, unless it was rendered
    unlinked_at   REAL,           -- in a rolling crawl: since when no known link leads to it
    expires_at    REAL,           -- when its unavailable_after will make it noindex
    PRIMARY KEY (crawl_id, url_id)
) WITHOUT ROWID;

-- What a body said. Crawls share a row for as long as nothing in it changes.
CREATE TABLE facts (
    id          INTEGER PRIMARY KEY,
    menu_id     INTEGER,           -- linksets: navigation, header and footer
    links_id    INTEGER,           -- linksets: the rest
    digest      INTEGER NOT NULL,  -- of everything else here, links included
    fingerprint INTEGER NOT NULL,  -- of the title and the main content's text, links and images
    text_hash   INTEGER NOT NULL,  -- of the main content's text
    robots      INTEGER NOT NULL,  -- records.Directive, from meta tags
    canonical   TEXT,              -- only when it names another URL
    refresh     TEXT,              -- the target of an instant meta refresh
    modified    TEXT,              -- the page's own modified date
    title       TEXT,
    description TEXT,
    h1          TEXT,
    words       INTEGER NOT NULL,
    sketch      BLOB,              -- a MinHash of the main text
    detail      TEXT NOT NULL,     -- JSON: records.Detail
    traits      INTEGER NOT NULL DEFAULT 0,  -- records.Trait
    blocks      BLOB,              -- core.blocks, or JSON: ids in block_pieces; NULL for a file. See pieces.blocks_sql
    entries     BLOB               -- core.blocks.pack_entries, or in pieces likewise; NULL without teasers
);

-- The names of the places in a template where blocks sit.
CREATE TABLE slots (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);

-- Links in parallel lists. Pages with the same menu share one row for it. Read them from the view `linksets`.
CREATE TABLE link_rows (
    id      INTEGER PRIMARY KEY,
    digest  INTEGER,        -- of a menu
    targets TEXT NOT NULL,  -- JSON: url ids
    kinds   TEXT NOT NULL,  -- one records.LinkKind letter for each
    anchors TEXT NOT NULL,  -- JSON: anchor or alt text
    extras  TEXT,           -- JSON: see records.Link; NULL if all are empty
    pieces  TEXT            -- JSON: ids in link_pieces, which then hold its links
);
CREATE UNIQUE INDEX menus ON link_rows (digest) WHERE digest IS NOT NULL;

-- The parts of long lists in which a run repeats from page to page. See pieces.py.
CREATE TABLE link_pieces (
    id      INTEGER PRIMARY KEY,
    targets TEXT NOT NULL,
    kinds   TEXT NOT NULL,
    anchors TEXT NOT NULL,
    extras  TEXT  -- NULL if those of the whole list are empty
);
CREATE TABLE block_pieces (
    id     INTEGER PRIMARY KEY,
    blocks BLOB NOT NULL  -- or entries, or a page's ids between commas
);

-- What a run's sources gave, in their order.
CREATE TABLE sourced (
    id       INTEGER PRIMARY KEY,
    crawl_id INTEGER NOT NULL,
    source   TEXT NOT NULL,
    section  TEXT NOT NULL,
    has_news INTEGER NOT NULL,
    items    BLOB NOT NULL  -- zlib of JSON: records.SourceItem
);

-- The last time that each page's answer or reason changed.
CREATE TABLE status_changes (
    url_id     INTEGER PRIMARY KEY,
    at         REAL NOT NULL,
    was_status INTEGER,
    was_reason TEXT
);

-- Findings of complete crawls. A row lasts from the crawl that first had it until the first that saw it mended.
CREATE TABLE findings (
    url_id      INTEGER NOT NULL,
    rule        TEXT NOT NULL,
    part        TEXT NOT NULL,  -- what follows the URL: a fragment or, where url_id is 0, a whole URL
    since_crawl INTEGER NOT NULL,
    until_crawl INTEGER,
    first_seen  INTEGER NOT NULL,
    detail      TEXT NOT NULL,
    last_crawl  INTEGER,        -- the last that had it; NULL while each does
    PRIMARY KEY (url_id, rule, part, since_crawl)
) WITHOUT ROWID;

-- Sets of sitemap files, each with a copy under backups/ in the state folder.
CREATE TABLE releases (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id      INTEGER,        -- NULL for files that were found in place
    previous_id INTEGER,        -- what was live before it
    made_at     REAL NOT NULL,
    folder      TEXT NOT NULL,
    files       TEXT NOT NULL,  -- JSON: name, digest and lastmod of each, the index last
    location    TEXT,           -- the publish.dir that it was last put in
    is_live     INTEGER NOT NULL DEFAULT 0,
    is_pending  INTEGER NOT NULL DEFAULT 0  -- its files are being put in place
);

-- The gate's baseline: every URL in the live release.
CREATE TABLE published (
    loc     TEXT PRIMARY KEY,
    section TEXT NOT NULL,
    part    INTEGER NOT NULL,  -- the number of its file
    lastmod TEXT,
    is_news INTEGER NOT NULL   -- it is expected to leave within two days
) WITHOUT ROWID;

-- How the site differed from the live set on the nights that were held. A publish empties it.
CREATE TABLE unpublished (
    loc        TEXT PRIMARY KEY,
    shift      TEXT NOT NULL,  -- records.Shift
    noticed_at REAL NOT NULL,  -- the start of the crawl that first showed it
    steady_at  REAL NOT NULL   -- of the last crawl that showed the URL as the live set has it
) WITHOUT ROWID;

-- Pages that a publish of the last week took out as unindexable or failing, and failing ones that were approved.
CREATE TABLE losses (
    loc         TEXT PRIMARY KEY,
    at          REAL NOT NULL,
    is_approved INTEGER NOT NULL
) WITHOUT ROWID;

-- What rollbacks have undone since the last publish.
CREATE TABLE undone (
    loc    TEXT PRIMARY KEY,
    change TEXT NOT NULL  -- added, removed or redated
) WITHOUT ROWID;

-- Each crawled page's date as last published. It outlives a temporary failure.
CREATE TABLE dates (
    url_id              INTEGER PRIMARY KEY,
    lastmod             TEXT,
    fingerprint         INTEGER,  -- NULL for a date taken over from published files
    fingerprint_digest  TEXT,     -- as in crawls
    first_seen          REAL NOT NULL,
    earlier_lastmod     TEXT,     -- as it was before the date last moved, for a rollback
    earlier_fingerprint INTEGER,
    earlier_facts_id    INTEGER,
    facts_id            INTEGER,  -- the page as last published
    moved_by            TEXT      -- the edit that last moved the date
);

-- The hreflang that another tool's sitemap gave for a page that states none itself.
CREATE TABLE adopted_alternates (
    url_id     INTEGER PRIMARY KEY,
    alternates TEXT NOT NULL  -- JSON: pairs of language and URL
);

-- URLs that a publish added, changed or removed, until they have been warmed and submitted.
CREATE TABLE outbox (
    loc       TEXT PRIMARY KEY,
    to_warm   INTEGER NOT NULL,
    to_submit INTEGER NOT NULL,  -- 0; 1; or 2, for a URL that left and may only be failing for now
    lastmod   TEXT
) WITHOUT ROWID;

-- Parts that the index no longer names. The next run deletes them.
CREATE TABLE retired (name TEXT PRIMARY KEY) WITHOUT ROWID;

-- What known crawlers asked for, from access logs. Nothing is kept of other visitors.
CREATE TABLE hits (
    day          TEXT NOT NULL,  -- YYYY-MM-DD, in UTC
    target       TEXT NOT NULL,  -- the path and query of core.urls.normal_form; '' for URLs past a day's limit
    crawler      TEXT NOT NULL,  -- a key of core.crawlers.LOGGED_CRAWLERS
    status       INTEGER NOT NULL,
    verification TEXT NOT NULL,  -- core.crawlers.Verification
    hits         INTEGER NOT NULL,
    PRIMARY KEY (day, target, crawler, status, verification)
) WITHOUT ROWID;
CREATE INDEX hits_by_target ON hits (target);

-- The days for which a log with user agents has a line of this site, whether or not a crawler came.
CREATE TABLE log_days (day TEXT PRIMARY KEY) WITHOUT ROWID;

-- The requests that are in `hits`, so that none is counted twice.
CREATE TABLE counted_hits (
    minute INTEGER PRIMARY KEY,  -- since 1970
    marks  BLOB NOT NULL         -- imports.logs.ledger
);

-- How far each log has been read. A log has a row for its name and one for its inode.
CREATE TABLE log_bookmarks (
    id       INTEGER PRIMARY KEY,
    used_at  REAL NOT NULL,
    bookmark TEXT NOT NULL  -- JSON: imports.logs.bookmark
);

-- Each export of Search Console that was ever imported, so that none grows younger by being imported again.
CREATE TABLE search_exports (
    id           INTEGER PRIMARY KEY,
    digest       INTEGER NOT NULL UNIQUE,  -- of its rows and its subject
    subject      TEXT NOT NULL,     -- store.search_console.CLICKS or INDEXED, or Google's reason for not indexing
    as_of        TEXT NOT NULL,     -- YYYY-MM-DD: the last day that it knows of
    is_dated     INTEGER NOT NULL,  -- or else `as_of` is the day on which its file was saved
    first_day    TEXT,
    filter       TEXT,              -- in words, if it covers only a part of the searches
    total_clicks INTEGER NOT NULL,  -- of this site, with those of pages past the export's last row
    is_in_use    INTEGER NOT NULL   -- one of each subject is
);

-- The pages of the Performance export that is in use.
CREATE TABLE search_pages (
    target       TEXT PRIMARY KEY,  -- the path and query of core.urls.normal_form
    other_target TEXT NOT NULL,     -- its other slash form, or its folder if it is an index page
    clicks       INTEGER NOT NULL,
    impressions  INTEGER,
    position     REAL
) WITHOUT ROWID;

-- The URLs of the Page indexing exports that are in use.
CREATE TABLE search_verdicts (
    url          TEXT NOT NULL,  -- core.urls.normal_form. Google judges each scheme and host by itself
    export_id    INTEGER NOT NULL,
    last_crawled TEXT,
    PRIMARY KEY (url, export_id)
) WITHOUT ROWID;

-- Pages that a publish of the last week took out with their clicks, and with no approval.
CREATE TABLE lost_clicks (
    target TEXT PRIMARY KEY,
    at     REAL NOT NULL
) WITHOUT ROWID;
