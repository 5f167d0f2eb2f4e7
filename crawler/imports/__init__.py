"""Evidence of which pages matter: access logs, and exports of Search Console."""
