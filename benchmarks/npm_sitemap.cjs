// `node npm_sitemap.cjs RECIPE` writes the catalogue's sitemaps into the current folder.
//
// In the package's own advice for large sets, every entry is a zlib write of its own, and so a trip to the thread pool.
// Gathering entries first is several times faster, and so is the fair peer. RECIPE comes from sites/catalogue.py.
"use strict";
const { createWriteStream } = require("node:fs");
const { Readable, Transform } = require("node:stream");
const { createGzip } = require("node:zlib");
const { SitemapAndIndexStream, SitemapStream } = require("sitemap");

const BATCH_BYTES = 256 * 1024;
const recipe = JSON.parse(process.argv[2]);

function* entries() {
  const { products, words, latestSeconds, stepSeconds, spanSeconds, changefreq, priority } = recipe;
  for (let id = 1; id <= products; id++) {
    const slug = `${words[id % words.length]}-${words[Math.floor(id / words.length) % words.length]}-${id}`;
    const lastmod = new Date((latestSeconds - ((id * stepSeconds) % spanSeconds)) * 1000);
    yield { url: `/products/${slug}`, lastmod, changefreq, priority };
  }
}

function batcher() {
  let chunks = [];
  let length = 0;
  function take() {
    const batch = chunks.join("");
    chunks = [];
    length = 0;
    return batch;
  }
  return new Transform({
    writableObjectMode: true, // strings stay strings until the batch is whole
    transform(chunk, _encoding, done) {
      chunks.push(chunk);
      length += chunk.length;
      done(null, length >= BATCH_BYTES ? take() : undefined);
    },
    flush(done) {
      done(null, take());
    },
  });
}

function getSitemapStream(place) {
  const name = `sitemap-${place + 1}.xml.gz`;
  const sitemap = new SitemapStream({ hostname: recipe.url });
  return [recipe.url + name, sitemap, sitemap.pipe(batcher()).pipe(createGzip()).pipe(createWriteStream(name))];
}

Readable.from(entries())
  .pipe(new SitemapAndIndexStream({ limit: recipe.perFile, getSitemapStream }))
  .pipe(createWriteStream(recipe.index));
