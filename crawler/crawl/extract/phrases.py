"""How each language words a relative date, a count of views or comments, and what is left in stock."""

from typing import NamedTuple


class Phrases(NamedTuple):
    """Each field holds alternatives in lower case, parted by `|`. Only `stock` is a pattern."""

    ago_before: str = ""  # stands before a span of time
    ago_after: str = ""
    units: str = ""  # how the words for seconds, days and the like begin
    days: str = ""  # dates that are whole in themselves
    counted: str = ""
    stock: str = ""
    # In some languages a unit may stand alone, as in "неделю назад". Then only these words are taken for its number.
    numbers: str = ""


LANGUAGES = {
    "English": Phrases(
        ago_after="ago",
        units="sec|min|hour|hr|day|week|month|year|moment",
        days="yesterday|today|just now|last week|last month|last year",
        counted="view|views|hit|hits|read|reads|like|likes|share|shares|visit|visits|visitor|visitors|download"
        "|downloads|comment|comments|reply|replies",
        stock=r"in stock|stock ?:|\d+ (?:items? |units? |pcs )?(?:available|left|remaining)(?! ?\w)",
    ),
    "German": Phrases(
        ago_before="vor",
        units="sekund|min|stund|tag|woche|monat|jahr",
        days="vorgestern|gestern|heute|gerade eben|soeben|letzte woche|letzten monat|letztes jahr",
        counted="aufruf|aufrufe|kommentar|kommentare",
        stock=r"auf lager|vorrätig|\d+ (?:stück )?verfügbar",
    ),
    "French": Phrases(
        ago_before="il y a",
        units="sec|min|heure|jour|semaine|mois|an",
        days="avant-hier|hier|aujourd'hui|aujourd’hui|à l'instant|à l’instant|la semaine dernière|le mois dernier",
        counted="vue|vues|commentaire|commentaires",
        stock=r"en stock|\d+ disponib",
    ),
    "Spanish": Phrases(
        ago_before="hace",
        units="seg|min|hora|día|dia|semana|mes|año",
        days="anteayer|ayer|hoy|ahora mismo|la semana pasada|el mes pasado",
        counted="vista|vistas|visita|visitas|comentario|comentarios",
        stock=r"en stock|\d+ disponib|quedan? \d+ unidad\w*",
    ),
    "Portuguese": Phrases(
        ago_before="há",
        ago_after="atrás",
        units="seg|min|hora|dia|semana|mês|mes|an",
        days="anteontem|ontem|hoje|agora mesmo|semana passada|mês passado",
        counted="visualização|visualizações|comentário|comentários",
        stock=r"em estoque|em stock|\d+ disponív",
    ),
    "Italian": Phrases(
        ago_after="fa",
        units="sec|min|ora|ore|giorn|settiman|mes|an",
        days="l'altro ieri|l’altro ieri|ieri|oggi|settimana scorsa|mese scorso",
        counted="visualizzazione|visualizzazioni|commento|commenti",
        stock=r"\d+ (?:pezz[oi] )?disponib",
    ),
    "Dutch": Phrases(
        ago_after="geleden",
        units="sec|min|uur|dag|week|weken|maand|jaar",
        days="eergisteren|gisteren|vandaag|zojuist|vorige week|vorige maand",
        counted="weergave|weergaven|reactie|reacties",
        stock="op voorraad",
    ),
    "Swedish, Danish and Norwegian": Phrases(
        ago_after="sedan|siden",
        units="sekund|min|tim|dag|veck|uge|uke|månad|måned|år",
        days="i förrgår|i forgårs|i går|igår|i dag|idag",
        counted="visning|visningar|visninger|kommentar|kommentarer",
        stock="i lager|på lager",
    ),
    "Polish": Phrases(
        ago_after="temu",
        units="sek|min|godz|dni|dzień|tyg|tydz|mies|rok|lat|chwil",
        numbers="jeden|jedną|dwa|dwie|trzy|cztery|pięć|sześć|kilka|parę|pół",
        days="przedwczoraj|wczoraj|dzisiaj|dziś|przed chwilą",
        counted="wyświetlenie|wyświetlenia|wyświetleń|komentarz|komentarze|komentarzy",
        stock=r"w magazynie|(?:zosta|dostępn)\w+:? \d+ szt\w*\.?",
    ),
    "Czech": Phrases(
        ago_before="před",
        units="sekund|min|hodin|dn|týdn|měsíc|rok|let|chvíl",
        numbers="dvěma|třemi|čtyřmi|pár|několika",
        days="předevčírem|včera|dnes",
        counted="zobrazení|komentář|komentáře|komentářů",
        stock="skladem",
    ),
    "Russian": Phrases(
        ago_after="назад",
        units="сек|мин|час|дн|де|недел|месяц|год|лет",
        numbers="один|одну|два|две|три|четыре|пять|шесть|пару|несколько",
        days="позавчера|вчера|сегодня|только что",
        counted="просмотр|просмотра|просмотров|просмотры|комментарий|комментария|комментариев",
        stock=r"в наличии|на складе|остал\w+:? \d+ шт\w*\.?",
    ),
}

# These put no space between words.
UNSPACED_LANGUAGES = {
    "Japanese": Phrases(
        ago_after="前",
        units="秒|分|時間|日|週間|ヶ月|か月|年",
        days="一昨日|昨日|今日|たった今",
        counted="閲覧数|回閲覧|回視聴",
        stock=r"在庫|残り ?\d+ ?[点個]",
    ),
    "Chinese": Phrases(
        ago_after="前",
        units="秒|分钟|分鐘|小时|小時|天|周|週|个月|個月|年",
        days="前天|昨天|今天|刚刚|剛剛",
        counted="浏览量|阅读量|次浏览|次阅读|次瀏覽",
        stock=r"库存|庫存|仅剩 ?\d+",
    ),
    "Korean": Phrases(
        ago_after="전",
        units="초|분|시간|일|주|개월|년",
        days="그저께|어제|오늘|방금 전|방금",
        counted="조회수",
        stock="재고",
    ),
}
