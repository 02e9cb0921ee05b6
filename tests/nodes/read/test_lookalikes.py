from fitgraph_nodes.read.readers import enter_table
from tests.fitting import warnings_given


def test_fiscal_years_are_not_read_as_months():
    assert enter_table("year,y\n2009-10,1\n2010-11,2\n2011-12,4").kind("year") == "text"
    assert enter_table("month,y\n2009-10,1\n2009-11,2\n2009-12,4").kind("month") == "date"


def test_a_first_row_that_may_number_the_columns_is_named():
    text = "0,1,2\n5,3,8\n7,1,2\n4,4,9"
    with warnings_given() as said:
        assert enter_table(text, header_line=0).n_rows == 4 and said == []
        enter_table(text)

    assert "Line 1 was taken for data, but it may number the columns" in said[0]


def test_the_day_numbers_of_a_spreadsheet_are_pointed_out():
    text = "Sale date,price\n44268,25100\n44277,31900\n44286,28400"
    with warnings_given() as said:
        assert enter_table(text, number_columns="Sale date").n_rows == 3 and said == []
        enter_table(text)

    assert len(said) == 1 and "44268 would be 2021-03-13" in said[0]
