package inspect

import (
	"encoding/json"
	"testing"
)

// isExposed reports whether init makes a field of a column that has one value.
func isExposed(t *testing.T, column string, value any) bool {
	t.Helper()
	row, err := json.Marshal(map[string]any{"id": 1, "name": "Ann", column: value})
	if err != nil {
		t.Fatal(err)
	}
	_, s := guessed(t, write(t, "a.jsonl", string(row)))
	return len(s.Fields) > 1
}

func TestAddressesByHeader(t *testing.T) {
	for exposed, columns := range map[bool][]string{
		false: {
			"address", "Address 1 - Formatted", "address_full", "addressLine2", "homeaddress", "addresses", "addr1", "Billing Address (old)",
			"address.formatted", "street2", "House No", "住所", "現住所1", "ご住所（建物）", "番地", "建物名", "お届け先", "住所.全体",
			"Street and postcode", "Address (street, city, zip)", "address_with_zip", "Address incl. postcode",
		},
		true: {"city", "Address 1 - City", "address.country_code", "address.postal_code", "address_type", "住所（都道府県）", "市区町村", "所在地", "dress"},
	} {
		for _, column := range columns {
			if isExposed(t, column, "somewhere") != exposed {
				t.Errorf("%s is exposed: %t", column, !exposed)
			}
		}
	}
	if isExposed(t, "address", map[string]any{"text": "somewhere"}) || !isExposed(t, "address", map[string]any{"city": "Kobe"}) {
		t.Error("of a nested address, the city alone should be kept")
	}
}

func TestAddressesByValue(t *testing.T) {
	for exposed, values := range map[bool][]any{
		false: {
			"12 Elm St\nOslo 0150", "221B Baker Street, London", "350 5th Ave New York", "Flat 2, 14 high road", "PO Box 12, Kent",
			"1 Broadway, New York, NY 10004", "7 The Green, Bath BA1 1AA", "Hauptstraße 5, Berlin", "12 rue Victor Hugo", []string{"3 Oak Rd"},
			"兵庫県神戸市中央区加納町6-5-1", "〒650-8570 神戸市中央区加納町６－５－１ 山田ビル", "東京都中央区銀座四丁目", "長野県北佐久郡軽井沢町大字長倉2381番地1",
			"つくば市天王台1", "6-5-1 Kano-cho, Chuo-ku, Kobe",
		},
		true: {
			"Portland, OR", "Wall Street", "St Louis", "兵庫県神戸市中央区", "10 years on the road and still going", "Ran 5 km today", "3M Company",
			"横浜市立大学 2010-2014年", "神戸市在住の30歳です", "Class of 2009, Boston", "35.68,139.77", "2026-03-01",
		},
	} {
		for _, value := range values {
			if isExposed(t, "location", value) != exposed {
				t.Errorf("%q is exposed: %t", value, !exposed)
			}
		}
	}
}
