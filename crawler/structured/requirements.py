"""What Google asks of each rich result. docs/rich-results.md is made from this table.

After a change here, move AS_OF: every page is then read again.
"""

from dataclasses import replace

from crawler.structured.shapes import Proviso, RichResult, Shape

AS_OF = "2026-07-08"
GUIDES = "https://developers.google.com/search/docs/appearance/structured-data/"

_NAMED = Shape("name")
_PRICE = "price|priceSpecification.price"
_PRICED = {"priceSpecification": (Shape(),)}
_OFFER_ENDS = "priceValidUntil validThrough"
_AGGREGATE_OFFER = Shape("lowPrice priceCurrency", "highPrice offerCount", of_type="AggregateOffer")
_OFFER = Shape(
    _PRICE,
    "priceCurrency|priceSpecification.priceCurrency availability priceValidUntil",
    _PRICED,
    ends_with=_OFFER_ENDS,
)
_MERCHANT_OFFER = Shape(
    f"{_PRICE} priceCurrency|priceSpecification.priceCurrency",
    "availability hasMerchantReturnPolicy itemCondition priceValidUntil shippingDetails url validFrom validThrough",
    {
        "hasMerchantReturnPolicy": (
            Shape(
                "applicableCountry returnPolicyCategory",
                "merchantReturnDays returnFees returnMethod returnShippingFeesAmount",
            ),
        ),
        "shippingDetails": (Shape("deliveryTime shippingDestination shippingRate"),),
    },
)
_RATING = Shape("ratingValue ratingCount|reviewCount", "bestRating worstRating")
_REVIEW = Shape(
    "author reviewRating",
    "datePublished",
    {
        "author": (Shape("name", lengths={"name": (1, 99)}),),
        "reviewRating": (Shape("ratingValue", "bestRating worstRating"),),
    },
    excused_by={"reviewRating": "positiveNotes|negativeNotes"},
)
_REVIEWED = {"review": (_REVIEW,), "aggregateRating": (_RATING,)}
_REVIEWABLE = (
    "Book Course CreativeWorkSeason CreativeWorkSeries Episode Event Game HowTo LocalBusiness MediaObject Movie "
    "MusicPlaylist MusicRecording Organization Product Recipe SoftwareApplication"
)
_POSTED = "author datePublished text|image|video"
_OF_A_POST = "author comment commentCount dateModified datePublished digitalSourceType image upvoteCount video"
_ANSWER = Shape("text", f"{_OF_A_POST} url")


def _standing_alone(shape: Shape) -> Shape:
    """A review or a rating that is not inside its item must name it."""
    return replace(shape, required=f"{shape.required} itemReviewed", parts={**shape.parts, "itemReviewed": (_NAMED,)})


RICH_RESULTS = (
    RichResult("Product snippet", "product-snippet", "Product", Shape(
        "name review|aggregateRating|offers",
        "review aggregateRating offers",
        {"offers": (_AGGREGATE_OFFER, _OFFER), **_REVIEWED},
    )),
    RichResult("Merchant listing", "merchant-listing", "Product", Shape(
        "name image offers",
        "aggregateRating audience brand category color description gtin|gtin8|gtin12|gtin13|gtin14|isbn "
        "hasAdultConsideration hasCertification inProductGroupWithID isVariantOf material mpn pattern review size sku "
        "subjectOf",
        {"offers": (_MERCHANT_OFFER,)},
    ), Proviso.HAS_OFFER, is_optional=True),
    RichResult("Product variants", "product-variants", "ProductGroup", Shape(
        "name",
        "aggregateRating brand description hasAdultConsideration hasVariant productGroupID review url variesBy",
    )),
    RichResult("Article", "article", "Article NewsArticle BlogPosting", Shape(
        "", "author dateModified datePublished headline image", {"author": (Shape("", "name url|sameAs"),)},
    )),
    RichResult("Breadcrumb", "breadcrumb", "BreadcrumbList", Shape(
        "itemListElement", "", {"itemListElement": (Shape("position name|item.name item", last_may_omit="item"),)},
    ), Proviso.HAS_TRAIL),
    # The guide names many more, each only where it applies.
    RichResult("Organization", "organization", "Organization", Shape("", "name url logo")),
    RichResult("Local business", "local-business", "LocalBusiness", Shape(
        "name address", "geo openingHoursSpecification priceRange telephone url",
    )),
    RichResult("Event", "event", "Event", Shape(
        "name startDate location",
        "description endDate eventStatus image offers organizer performer",
        {
            "location": (Shape(of_type="VirtualLocation"), Shape("address", "name")),
            "offers": (Shape("", "availability price|lowPrice priceCurrency validFrom url"),),
            "organizer": (Shape("", "name url"),),
        },
        ends_with="endDate startDate",
    ), Proviso.IS_IN_PERSON),
    RichResult("Recipe", "recipe", "Recipe", Shape(
        "name image",
        "aggregateRating author cookTime datePublished description keywords nutrition.calories prepTime "
        "recipeCategory recipeCuisine recipeIngredient recipeInstructions recipeYield totalTime video",
        {"recipeInstructions": (Shape("text|itemListElement", of_type="HowToStep"),)},
    )),
    RichResult("Job posting", "job-posting", "JobPosting", Shape(
        "title description datePosted hiringOrganization jobLocation",
        "baseSalary directApply employmentType identifier validThrough",
        {"baseSalary": (Shape(),)},
        excused_by={"jobLocation": "applicantLocationRequirements"},
        ends_with="validThrough",
    )),
    RichResult("Video", "video", "VideoObject", Shape(
        "name thumbnailUrl uploadDate",
        "contentUrl|embedUrl description duration interactionStatistic",
        {"hasPart": (Shape("name startOffset url", of_type="Clip"),)},
    )),
    RichResult("Review snippet", "review-snippet", "Review", _standing_alone(_REVIEW)),
    RichResult("Review snippet", "review-snippet", "AggregateRating", _standing_alone(_RATING), marked_as="Review"),
    RichResult(
        "Review snippet", "review-snippet", _REVIEWABLE, Shape("name", "", _REVIEWED), Proviso.HAS_REVIEWS,
        is_extra=True, marked_as="Review",
    ),
    RichResult("Software app", "software-app", "SoftwareApplication", Shape(
        "name offers aggregateRating|review",
        "applicationCategory operatingSystem",
        {"offers": (_AGGREGATE_OFFER, Shape(_PRICE, "", _PRICED, ends_with=_OFFER_ENDS)), **_REVIEWED},
    )),
    RichResult("Dataset", "dataset", "Dataset", Shape(
        "name description",
        "alternateName citation creator distribution funder identifier includedInDataCatalog isAccessibleForFree "
        "keywords license measurementTechnique sameAs spatialCoverage temporalCoverage url variableMeasured version",
        {"distribution": (Shape("contentUrl"),)},
        lengths={"description": (50, 5_000)},
    )),
    RichResult("Q&A", "qapage", "QAPage", Shape("mainEntity", "", {
        "mainEntity": (Shape(
            "name answerCount acceptedAnswer|suggestedAnswer",
            f"{_OF_A_POST} text",
            {"acceptedAnswer": (_ANSWER,), "suggestedAnswer": (_ANSWER,)},
        ),),
    })),
    RichResult("Profile page", "profile-page", "ProfilePage", Shape("mainEntity", "dateCreated dateModified", {
        "mainEntity": (Shape(
            "name",
            "agentInteractionStatistic alternateName description identifier image interactionStatistic sameAs",
        ),),
    })),
    RichResult("Discussion forum", "discussion-forum", "DiscussionForumPosting SocialMediaPosting", Shape(
        _POSTED,
        "comment commentCount creativeWorkStatus dateModified digitalSourceType headline interactionStatistic "
        "isPartOf sharedContent url",
        {"author": (Shape("name", "url"),), "comment": (Shape(_POSTED, "", {"author": (_NAMED,)}),)},
    )),
)  # fmt: skip

# For each type, when Google stopped showing a rich result for it.
RETIRED = {
    "FAQPage": "retired on 2026-05-07",
    "HowTo": "retired on 2023-09-13",
    "SpecialAnnouncement": "retired on 2025-09-09",
    "Occupation": "retired on 2025-09-09",
    "ClaimReview": "being phased out",
}
# These extend a type above, and are not meant for its result.
WITHOUT_RESULT = ("CourseInstance", "EmployerAggregateRating", "PublicationEvent", "UserInteraction", "VideoGame")

PRICES = "price lowPrice highPrice"
CURRENCIES = "priceCurrency currency"
DATES = (
    "dateCreated dateModified datePosted datePublished endDate expires previousStartDate priceValidUntil startDate "
    "uploadDate validFrom validThrough"
)
ENUMERATIONS = {
    "availability": "BackOrder Discontinued InStock InStoreOnly LimitedAvailability MadeToOrder OnlineOnly OutOfStock "
    "PreOrder PreSale Reserved SoldOut",
    "itemCondition": "DamagedCondition NewCondition RefurbishedCondition UsedCondition",
    "eventStatus": "EventCancelled EventMovedOnline EventPostponed EventRescheduled EventScheduled",
    "eventAttendanceMode": "MixedEventAttendanceMode OfflineEventAttendanceMode OnlineEventAttendanceMode",
    "returnPolicyCategory": "MerchantReturnFiniteReturnWindow MerchantReturnNotPermitted MerchantReturnUnlimitedWindow "
    "MerchantReturnUnspecified",
    "employmentType": "CONTRACTOR FULL_TIME INTERN OTHER PART_TIME PER_DIEM TEMPORARY VOLUNTEER",
    "jobLocationType": "TELECOMMUTE",
}
