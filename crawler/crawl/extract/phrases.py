"""How each language words a relative date, a count of views or comments, and what is left in stock."""

from typing import NamedTuple


class Phrases(NamedTuple):
    """Each field holds alternatives in lower case, parted by `|`. Only `numbers` and `stock` are patterns."""

    templates: str  # whole phrases, in which `{}` stands for a span of time, such as "3 days", and `#` for a number
    units: str  # how the words for seconds, days and the like begin
    numbers: str  # what may stand before a unit instead of digits
    counted: str
    stock: str


# It is safe where a unit never stands alone, or where the phrase begins with a word of its own.
_ANY_WORD = r"[^\W\d]{1,9} "

# What follows a number that is cut short, as in "1.2k"
THOUSANDS = (
    "k|m|b|e|t|n|tn|mn|mi|rb|jt|tr|mil|mii|mio|mln|milj|mill|tis|tys|tuh|tūkst|тыс|тис|хил|хиљ|мил|млн|χιλ|εκ"
    "|ألف|آلاف|مليون|هزار|میلیون|हज़ार|लाख|万|萬|천|만"
)

LANGUAGES = {
    "English": Phrases(
        templates="{} ago|yesterday|today|just now|last week|last month|last year|viewed # times|viewed # time",
        units="sec|min|hour|hr|day|week|wk|month|year|yr|moment",
        numbers=rf"(?:(?:about|over|almost|less than|more than) )?(?:\d{{1,4}}|a few|{_ANY_WORD})",
        counted="view|views|hit|hits|read|reads|like|likes|share|shares|visit|visits|visitor|visitors|download"
        "|downloads|comment|comments|reply|replies",
        stock=r"in stock|stock ?:|\d+ (?:items? |units? |pcs )?(?:available|left|remaining)(?! ?\w)",
    ),
    "Arabic": Phrases(
        templates="قبل {}|قبل {} واحد|قبل {} واحدة|منذ {}|منذ {} واحد|منذ {} واحدة|أول أمس|أمس|اليوم|الأسبوع الماضي"
        "|الشهر الماضي|السنة الماضية",
        units="ثان|ثوان|دقيق|دقائق|ساع|يوم|أيام|أسبوع|أسابيع|شهر|أشهر|سن|عام|أعوام",
        numbers="بضع",
        counted="مشاهدة|مشاهدات|تعليق|تعليقات",
        stock="في المخزون",
    ),
    "Bulgarian": Phrases(
        templates="преди {}|онзи ден|вчера|днес|предходната седмица|предходен месец|миналата година",
        units="сек|мин|час|ден|дни|седмиц|месец|годин",
        numbers=_ANY_WORD,
        counted="преглед|прегледа|коментар|коментара",
        stock="в наличност",
    ),
    "Catalan": Phrases(
        templates="fa {}|abans-d’ahir|abans-d'ahir|ahir|avui|la setmana passada|el mes passat"
        "|l’any passat|l'any passat",
        units="segon|minut|hora|hores|dia|dies|setman|mes|any",
        numbers="un|una|uns|dos|dues|tres",
        counted="visites|comentari|comentaris",
        stock="en estoc",
    ),
    "Croatian and Serbian": Phrases(
        templates="prije {}|pre {}|prekjučer|jučer|prekjuče|juče|danas|prošli tjedan|prošli mjesec|prošle godine",
        units="sekund|minut|sat|dan|tjed|nedelj|mjesec|mesec|godin",
        numbers="jednog|jedne|dva|dvije|dve|tri|par|nekoliko",
        counted="pregled|pregleda|komentar|komentara",
        stock="na zalihi|na stanju",
    ),
    "Czech": Phrases(
        templates="před {}|předevčírem|včera|dnes|minulý týden|minulý měsíc|minulý rok",
        units="sekund|min|hodin|dn|týdn|měsíc|rok|let|chvíl",
        numbers=_ANY_WORD,
        counted="zobrazení|komentář|komentáře|komentářů",
        stock="skladem",
    ),
    "Danish and Norwegian": Phrases(
        templates="for {} siden|{} siden|i forgårs|i går|igår|i dag|idag|sidste uge|sidste måned|sidste år|forrige uke"
        "|forrige måned|i fjor",
        units="sekund|min|tim|dag|døgn|uge|uke|måned|md|år",
        numbers=_ANY_WORD,
        counted="visning|visninger|kommentar|kommentarer",
        stock="på lager",
    ),
    "Dutch": Phrases(
        templates="{} geleden|eergisteren|gisteren|vandaag|zojuist|vorige week|vorige maand|vorig jaar",
        units="sec|min|uur|uren|dag|dgn|week|weken|maand|jaar|jaren",
        numbers=f"een paar|{_ANY_WORD}",
        counted="weergave|weergaven|reactie|reacties",
        stock="op voorraad",
    ),
    "Estonian": Phrases(
        templates="{} tagasi|{} aega tagasi|{} eest|üleeile|eile|täna|eelmine nädal|eelmine kuu|eelmine aasta",
        units="sekund|minut|tun|päev|nädal|kuu|aasta",
        numbers="üks|kaks|kolm|mõni",
        counted="vaatamine|vaatamist|kommentaar|kommentaari",
        stock=r"\blaos\b",
    ),
    "Finnish": Phrases(
        templates="{} sitten|toissa päivänä|eilen|tänään|viime viikolla|viime kuussa|viime vuonna",
        units="sekun|min|minuut|tunti|päivä|pv|viikko|vk|kuukau|kk|vuo",
        numbers="yksi|kaksi|kolme|neljä|viisi|kuusi|seitsemän|kahdeksan|yhdeksän|muutama",
        counted="katselukerta|katselukertaa|kommentti|kommenttia",
        stock="varastossa",
    ),
    "French": Phrases(
        templates="il y a {}|avant-hier|hier|aujourd'hui|aujourd’hui|à l'instant|à l’instant|la semaine dernière"
        "|le mois dernier|l'année dernière|l’année dernière",
        units="sec|min|heure|jour|semaine|mois|an",
        numbers=rf"(?:(?:environ|plus de) )?(?:\d{{1,4}}|{_ANY_WORD})",
        counted="vue|vues|commentaire|commentaires",
        stock=r"en stock|\d+ disponib",
    ),
    "German": Phrases(
        templates="vor {}|vor etwa {}|vorgestern|gestern|heute|gerade eben|soeben|letzte woche"
        "|letzten monat|letztes jahr",
        units="sek|min|stund|std|tag|woche|monat|jahr",
        numbers=f"ein paar|{_ANY_WORD}",
        counted="aufruf|aufrufe|kommentar|kommentare",
        stock=r"auf lager|vorrätig|\d+ (?:stück )?verfügbar",
    ),
    "Greek": Phrases(
        templates="πριν {}|πριν από {}|{} πριν|προχθές|χθες|σήμερα|προηγούμενη εβδομάδα|προηγούμενος μήνας|πέρσι",
        units="δευτερόλεπτ|λεπτ|ώρ|ημέρ|μέρ|εβδομάδ|μήν|έτ|χρόν",
        numbers="ένα|ένας|μία|μια|δύο|λίγα|μερικά",
        counted="προβολή|προβολές|σχόλιο|σχόλια",
        stock="σε απόθεμα",
    ),
    "Hebrew": Phrases(
        templates="לפני {}|לפני {} 1|לפני {} אחד|לפני {} אחת|שלשום|אתמול|היום|השבוע שעבר|החודש שעבר|השנה שעברה",
        units="שני|דק|שע|יום|יומ|ימים|שבוע|חודש|שנ",
        numbers="שתי|מספר",
        counted="צפיות|תגובה|תגובות",
        stock="במלאי",
    ),
    "Hindi": Phrases(
        templates="{} पहले|परसों|कल|आज|पिछला सप्ताह|पिछला माह|पिछला वर्ष",
        units="सेकंड|क्षण|मिनट|घंटा|घंटे|दिन|सप्ताह|हफ़्ते|माह|महीने|वर्ष|साल",
        numbers="एक|दो|कुछ ही|कुछ",
        counted="टिप्पणी|टिप्पणियाँ",
        stock="स्टॉक में",
    ),
    "Hungarian": Phrases(
        templates="{} ezelőtt|# másodperce|# perce|# órája|# napja|# hete|# hónapja|# éve|tegnapelőtt|tegnap|ma"
        "|előző hét|előző hónap|előző év",
        units="másodperc|perc|órá|nap|hét|hónap|év",
        numbers="egy|két|néhány",
        counted="megtekintés|hozzászólás",
        stock="raktáron|készleten",
    ),
    "Indonesian": Phrases(
        templates="{} yang lalu|{} lalu|kemarin dulu|kemarin|hari ini|baru saja|dilihat # kali",
        units="detik|dtk|menit|mnt|jam|hari|minggu|mgg|bulan|bln|tahun|thn",
        numbers="se|satu|dua|beberapa",
        counted="tayangan|dilihat|komentar",
        stock=r"stok ?:|stok \d",
    ),
    "Italian": Phrases(
        templates="{} fa|l'altro ieri|l’altro ieri|ieri|oggi|settimana scorsa|mese scorso|anno scorso",
        units="sec|min|ora|ore|giorn|gg|settiman|mes|an",
        numbers=f"un['’]|{_ANY_WORD}",
        counted="visualizzazione|visualizzazioni|commento|commenti",
        stock=r"\d+ (?:pezz[oi] )?disponib",
    ),
    "Latvian": Phrases(
        templates="pirms {}|aizvakar|vakar|šodien|pagājušajā nedēļā|pagājušajā mēnesī|pagājušajā gadā",
        units="sekund|minūt|stund|dien|nedēļ|mēne|gad",
        numbers=_ANY_WORD,
        counted="skatījums|skatījumi|komentārs|komentāri",
        stock="noliktavā",
    ),
    "Lithuanian": Phrases(
        templates="prieš {}|užvakar|vakar|šiandien|praėjusią savaitę|praėjusį mėnesį|praėjusiais metais",
        units="sekund|min|valand|dien|savai|mėnes|met",
        numbers=_ANY_WORD,
        counted="peržiūra|peržiūros|peržiūrų|komentaras|komentarai|komentarų",
        stock="sandėlyje",
    ),
    "Persian": Phrases(
        templates="{} پیش|{} قبل|{} گذشته|پریروز|دیروز|امروز",
        units="ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال",
        numbers="یک|دو|چند",
        counted="بازدید|دیدگاه",
        stock="در انبار",
    ),
    "Polish": Phrases(
        templates="{} temu|przedwczoraj|wczoraj|dzisiaj|dziś|przed chwilą|w zeszłym tygodniu|w zeszłym miesiącu"
        "|w zeszłym roku",
        units="sek|min|godz|dni|dzień|tyg|tydz|mies|rok|lat|chwil",
        numbers="jeden|jedną|dwa|dwie|trzy|cztery|pięć|sześć|kilka|parę|pół",
        counted="wyświetlenie|wyświetlenia|wyświetleń|komentarz|komentarze|komentarzy",
        stock=r"w magazynie|(?:zosta|dostępn)\w+:? \d+ szt\w*\.?",
    ),
    "Portuguese": Phrases(
        templates="há {}|{} atrás|anteontem|ontem|hoje|agora mesmo|semana passada|mês passado|ano passado",
        units="seg|min|hora|dia|semana|mês|mes|an",
        numbers=_ANY_WORD,
        counted="visualização|visualizações|comentário|comentários",
        stock=r"em estoque|em stock|\d+ disponív",
    ),
    "Romanian": Phrases(
        templates="acum {}|{} în urmă|alaltăieri|ieri|azi|astăzi|săptămâna trecută|luna trecută|anul trecut",
        units="secund|minut|or|zi|săptămân|lun|an",
        numbers=r"\d{1,4} de|o|un|două|doi|câteva",
        counted="vizualizare|vizualizări|comentariu|comentarii",
        stock="în stoc",
    ),
    "Russian": Phrases(
        templates="{} назад|позавчера|вчера|сегодня|только что|на прошлой неделе|в прошлом месяце|в прошлом году",
        units="сек|мин|час|дн|де|недел|месяц|год|лет",
        numbers="один|одну|два|две|три|четыре|пять|шесть|пару|несколько",
        counted="просмотр|просмотра|просмотров|просмотры|комментарий|комментария|комментариев",
        stock=r"в наличии|на складе|остал\w+:? \d+ шт\w*\.?",
    ),
    "Serbian in Cyrillic": Phrases(
        templates="пре {}|прекјуче|јуче|данас|прошле недеље|прошлог месеца|прошле године",
        units="секунд|минут|сат|час|дан|недељ|месец|годин",
        numbers=_ANY_WORD,
        counted="преглед|прегледа|коментар|коментара",
        stock="на стању",
    ),
    "Slovak": Phrases(
        templates="pred {}|predvčerom|včera|dnes|minulý týždeň|minulý mesiac|minulý rok",
        units="sekund|min|hodin|dň|týžd|mesiac|rok|chvíľ",
        numbers=_ANY_WORD,
        counted="zobrazenie|zobrazenia|zobrazení|komentár|komentáre|komentárov",
        stock="skladom|na sklade",
    ),
    "Slovenian": Phrases(
        templates="pred {}|predvčerajšnjim|včeraj|danes|prejšnji teden|prejšnji mesec|lani",
        units="sekund|minut|ur|dne|tedn|mesec|let",
        numbers=_ANY_WORD,
        counted="ogled|ogleda|ogledi|ogledov|komentar|komentarja|komentarji|komentarjev",
        stock="na zalogi",
    ),
    "Spanish": Phrases(
        templates="hace {}|anteayer|ayer|hoy|ahora mismo|la semana pasada|el mes pasado|el año pasado",
        units="seg|min|hora|día|dia|semana|mes|año",
        numbers=_ANY_WORD,
        counted="vista|vistas|visita|visitas|comentario|comentarios",
        stock=r"en stock|\d+ disponib|quedan? \d+ unidad\w*",
    ),
    "Swedish": Phrases(
        templates="för {} sedan|{} sedan|för {} sen|i förrgår|i går|igår|i dag|idag|förra veckan|förra månaden"
        "|förra året|i fjol",
        units="sekund|min|tim|dag|veck|månad|år",
        numbers=_ANY_WORD,
        counted="visning|visningar|kommentar|kommentarer",
        stock="i lager",
    ),
    "Turkish": Phrases(
        templates="{} önce|az önce|evvelsi gün|dün|bugün|geçen hafta|geçen ay|geçen yıl",
        units="saniye|sn|dakika|dk|saat|gün|hafta|hf|ay|yıl",
        numbers="bir|iki|üç|birkaç",
        counted="görüntüleme|görüntülenme|yorum",
        stock="stokta",
    ),
    "Ukrainian": Phrases(
        templates="{} тому|позавчора|учора|вчора|сьогодні|щойно|минулого тижня|минулого місяця|минулого року",
        units="сек|хв|годин|день|дн|тиж|місяц|рік|рок",
        numbers="один|одну|два|дві|три|кілька|декілька",
        counted="перегляд|перегляди|переглядів|коментар|коментарі|коментарів",
        stock=r"в наявності|на складі|залиши\w+:? \d+ шт\w*\.?",
    ),
    "Vietnamese": Phrases(
        templates="{} trước|hôm kia|hôm qua|hôm nay|vừa xong|năm ngoái",
        units="giây|phút|giờ|ngày|tuần|tháng|năm",
        numbers="một|hai|vài",
        counted="lượt xem|bình luận",
        stock="trong kho|còn hàng",
    ),
}

# These need no space between words.
UNSPACED_LANGUAGES = {
    "Japanese": Phrases(
        templates="{}前|一昨日|昨日|今日|たった今|先週|先月|昨年",
        units="秒|分|時間|日|週間|ヶ月|か月|年",
        numbers="数",
        counted="閲覧数|回閲覧|回視聴",
        stock=r"在庫|残り ?\d+ ?[点個]",
    ),
    "Chinese": Phrases(
        templates="{}前|前天|昨天|今天|刚刚|剛剛|上周|上週|上个月|上個月|去年",
        units="秒钟|秒|分钟|分鐘|小时|小時|天|周|週|个月|個月|年",
        numbers="几|幾",
        counted="浏览量|阅读量|次浏览|次阅读|次瀏覽",
        stock=r"库存|庫存|仅剩 ?\d+",
    ),
    "Korean": Phrases(
        templates="{}전|하루 전|그저께|어제|오늘|방금 전|방금|지난주|지난달|작년",
        units="초|분|시간|일|주|개월|달|년",
        numbers="몇|한|일",
        counted="조회수",
        stock="재고",
    ),
    "Thai": Phrases(
        templates="{}ที่ผ่านมา|{}ที่แล้ว|เมื่อวานซืน|เมื่อวาน|วันนี้|สัปดาห์ที่แล้ว|เดือนที่แล้ว|ปีที่แล้ว",
        units="วินาที|นาที|ชั่วโมง|วัน|สัปดาห์|เดือน|ปี",
        numbers="ไม่กี่",
        counted="ความคิดเห็น",
        stock="ในสต็อก",
    ),
}
