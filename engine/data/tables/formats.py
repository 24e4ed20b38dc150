"""The kinds of table that can be opened. Cheap to import."""

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TYPED_SUFFIXES = (".parquet", ".pq", ".arff", ".json", ".jsonl", ".ndjson")
STATISTICAL_SUFFIXES = (".dta", ".sav", ".zsav", ".sas7bdat", ".xpt")
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz")
TABLE_SUFFIXES = (
    TEXT_SUFFIXES + WORKBOOK_SUFFIXES + TYPED_SUFFIXES + STATISTICAL_SUFFIXES + PACKED_SUFFIXES
)

BUNDLED = {
    "iris": ("Iris flowers", "R. A. Fisher, 1936"),
    "wine": ("Wine cultivars", "M. Forina and others, PARVUS"),
    "breast_cancer": ("Breast cancer", "W. H. Wolberg, W. N. Street and O. L. Mangasarian, 1995"),
    "diabetes": ("Diabetes", "B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, 2004"),
}
"""The title and the credit of each data set that comes with scikit-learn."""
