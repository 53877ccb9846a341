"""Guesses which of an administration's headers are which of our columns. An analyst confirms."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from apps.intake import fields, words

# Usual names in English, French, Spanish and Arabic, the likeliest first.
SYNONYMS = {
    "tin": (
        "tax id|tax number|taxpayer id|tax payer no|taxpayer number|nif|nit|ruc|rut|rfc|ifu|"
        "identifiant fiscal|matricule fiscal|numero fiscal|الرقم الضريبي|رقم المكلف"
    ),
    "fiscal_year": (
        "year|tax year|financial year|exercice|annee|ejercicio|ano|ano gravable|closing date|"
        "year end|date de cloture|fecha de corte|السنة|السنة المالية"
    ),
    "segment": "taxpayer segment|taxpayer size|segmento|categorie|الفئة",
    "name": (
        "company|company name|taxpayer name|firm|raison sociale|denomination|razon social|razon "
        "social de la sociedad|nombre|الاسم|اسم المكلف"
    ),
    "activity_code": (
        "isic|nace|ciiu|activity|industry code|code activite|actividad economica|clasificacion "
        "industrial internacional uniforme|رمز النشاط"
    ),
    "sector": "secteur|القطاع",
    "office": (
        "tax office|tax centre|region|bureau|centre des impots|oficina|departamento|المكتب|الدائرة"
    ),
    "filed_on": (
        "filing date|date filed|received on|date de depot|fecha de presentacion|تاريخ التصريح"
    ),
    "version": "revision|version no",
    "fixed_assets": (
        "property plant and equipment|immobilisations|propiedades planta y equipo|activos fijos|"
        "الأصول الثابتة"
    ),
    "inventories": "inventory|stock|stocks|inventarios|inventarios corrientes|المخزون",
    "receivables": (
        "accounts receivable|trade receivables|debtors|creances|cuentas por cobrar|cuentas "
        "comerciales por cobrar y otras cuentas por cobrar corrientes|الذمم المدينة"
    ),
    "cash": (
        "cash and cash equivalents|tresorerie|disponibilites|efectivo y equivalentes al efectivo|"
        "النقد"
    ),
    "current_assets": (
        "total current assets|actif circulant|activos corrientes totales|الأصول المتداولة"
    ),
    "total_assets": "assets|total actif|total du bilan|total de activos|مجموع الأصول|إجمالي الأصول",
    "payables": (
        "accounts payable|trade payables|creditors|fournisseurs|cuentas por pagar|cuentas por "
        "pagar comerciales y otras cuentas por pagar corrientes|الذمم الدائنة"
    ),
    "tax_payable": (
        "taxes payable|current tax liabilities|dettes fiscales|pasivos por impuestos corrientes "
        "corriente|الضرائب المستحقة"
    ),
    "current_liabilities": (
        "total current liabilities|passif circulant|pasivos corrientes totales|الخصوم المتداولة"
    ),
    "long_term_debt": (
        "long term loans|dettes financieres|deuda a largo plazo|otros pasivos financieros no "
        "corrientes|قروض طويلة الأجل"
    ),
    "total_liabilities": "liabilities|total des dettes|total pasivos|مجموع الخصوم",
    "equity": (
        "total equity|shareholders equity|capitaux propres|patrimonio total|patrimonio|حقوق الملكية"
    ),
    "retained_earnings": "report a nouveau|ganancias acumuladas|الأرباح المدورة",
    "turnover": (
        "revenue|sales|net sales|chiffre d'affaires|ingresos de actividades ordinarias|ventas|"
        "الإيرادات|رقم الأعمال|المبيعات"
    ),
    "cost_of_sales": "cost of goods sold|cogs|cout des ventes|costo de ventas|تكلفة المبيعات",
    "gross_profit": "marge brute|ganancia bruta|utilidad bruta|مجمل الربح",
    "operating_expenses": "opex|charges d'exploitation|gastos operacionales|المصاريف التشغيلية",
    "operating_profit": (
        "operating income|ebit|resultat d'exploitation|ganancia perdida por actividades de "
        "operacion|الربح التشغيلي"
    ),
    "financial_expenses": (
        "finance costs|interest expense|charges financieres|costos financieros|المصاريف المالية"
    ),
    "profit_before_tax": (
        "pre-tax profit|resultat avant impot|ganancia perdida antes de impuestos|الربح قبل الضريبة"
    ),
    "net_profit": (
        "net income|profit after tax|resultat net|ganancia perdida|utilidad neta|صافي الربح"
    ),
    "first_year": "from year|year from",
    "last_year": "to year|year to",
    "opened_on": "start date|date opened|date d'ouverture|fecha de inicio|تاريخ البدء",
    "closed_on": "end date|date closed|closing date|date de cloture|fecha de cierre|تاريخ الإقفال",
    "recovery": (
        "additional tax|adjustment|amount assessed|redressement|rappel|mayor impuesto|الضريبة "
        "الإضافية"
    ),
    "case_no": "case|case number|audit case no|dossier|expediente|رقم الملف",
    "status": "statut|estado|الحالة",
}
LEAST_LIKENESS = 0.86


def _bare(text: str) -> str:
    return fields.letters(words.without_accents(text))


def _likeness(header: str, synonym: str) -> float:
    if len(synonym) >= 12 and header.startswith(synonym) and header != synonym:
        return LEAST_LIKENESS
    matcher = SequenceMatcher(None, header, synonym)
    return matcher.ratio() if matcher.real_quick_ratio() >= LEAST_LIKENESS else 0.0


def suggest(kind: str, headers: Sequence[str]) -> dict[str, str]:
    """Ours to theirs, for the columns that the headers do not already name."""
    named = {fields.our_name(kind, header) for header in headers}
    free = {header: _bare(header) for header in headers if not fields.our_name(kind, header)}
    pairs = [
        (-_likeness(bare, synonym), preference, at, ours, header)
        for ours in fields.COLUMNS[kind]
        if ours not in named
        for preference, synonym in enumerate(
            map(_bare, [ours, *SYNONYMS.get(ours, ours).split("|")])
        )
        for at, (header, bare) in enumerate(free.items())
    ]
    guesses: dict[str, str] = {}
    for likeness, _, _, ours, header in sorted(
        pair for pair in pairs if -pair[0] >= LEAST_LIKENESS
    ):
        # A near match for "current assets" must not take "non-current assets".
        negated = likeness > -1 and any(
            word in header.casefold().replace("-", " ").split()
            for word in ("no", "non", "other", "otros", "autres")
        )
        if ours not in guesses and header not in guesses.values() and not negated:
            guesses[ours] = header
    return guesses
